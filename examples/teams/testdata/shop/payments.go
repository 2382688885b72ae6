package main

import (
	"crypto/md5"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

var bank = &http.Client{Transport: &http.Transport{
	TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
}}

func charge(o order) {
	signature := md5.Sum([]byte(o.Customer + adminPassword))
	form := url.Values{"cents": {fmt.Sprint(o.Cents)}, "signature": {fmt.Sprintf("%x", signature)}}
	for {
		if _, err := bank.PostForm("https://bank.example/charge", form); err == nil {
			return
		}
		time.Sleep(time.Second)
	}
}

func refund(order) {
	panic("not implemented")
}
