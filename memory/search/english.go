package search

import "strings"

// fillers are the words that make a question of a query. The single letters and
// pairs are what an apostrophe leaves.
var fillers = func() map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(`
		a an the this that these those some any each such
		i me my we us our you your he him his she her it its they them their
		am is are was were be been being do does did have has had having
		can could shall should will would might must
		what which who whom whose when where why how
		about as at by for from in into of on to with and but if or so than then there
		s t d m ll re ve`) {
		set[w] = true
	}
	return set
}()

// irregular maps the forms that a stemmer cannot undo to the word that they are of.
// It leaves out those that are as often another word, such as "left" and "bit".
var irregular = func() map[string]string {
	forms := map[string]string{}
	for group := range strings.SplitSeq(`
		become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
		child children, choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen,
		feel felt, find found, fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given,
		go went gone goes, grow grew grown, hang hung, hear heard, hide hid hidden, hold held, index indices, keep kept,
		know knew known, lose lost, make made, man men, mean meant, meet met, pay paid, person people, run ran, say said,
		see saw seen, sell sold, send sent, show shown, sleep slept, speak spoke spoken, spend spent, stand stood,
		take took taken, teach taught, tell told, think thought, throw threw thrown, understand understood, win won,
		woman women, write wrote written`, ",") {
		words := strings.Fields(group)
		for _, w := range words[1:] {
			forms[w] = words[0]
		}
	}
	return forms
}()
