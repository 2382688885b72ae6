package redact_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	pemfile "encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"

	"github.com/agentteam/agentteam/internal/redact"
)

// numbered shows a text as read_file does.
func numbered(text string) string {
	var out strings.Builder
	for i, line := range strings.Split(text, "\n") {
		fmt.Fprintf(&out, "%d\t%s\n", i+1, line)
	}
	return out.String()
}

func TestLabelledSecretsAreHidden(t *testing.T) {
	r := redactor(t, redact.Config{})
	for _, form := range []string{
		"DB_PASSWORD_PROD=§", "API_KEY_2=§", "password2: §", `passwordForStaging = "§"`, "SECRET_KEY_BASE=§", "GITHUB_TOKEN_CI=§", "MYSQL_PW=§",
		"spring.datasource.password=§", `{"db_password_prod": "§"}`, "DB_PASS_EU_WEST=§",
		"<password>§</password>", `<wsse:Password Type="text">§</wsse:Password>`, "<db.password>\n  §\n</db.password>", "<apiKey><![CDATA[§]]></apiKey>",
		`<add key="DbPassword" value="§"/>`, `<property name="hibernate.connection.password">§</property>`, `<string name="api_key">§</string>`,
		"<name>jdo.ConnectionPassword</name>\n<value>§</value>", "<key>Password</key>\n\t<string>§</string>", `<user name="ada" password="§"/>`,
		"ENV DB_PASSWORD §", `ENV DB_PASSWORD "§"`, "ARG NPM_TOKEN §", "setenv DB_PASSWORD §", "set -gx API_KEY §", `#define WIFI_PASSWORD "§"`,
		"env:\n  - name: DB_PASSWORD\n    value: §\n", `[{"name":"DB_PASSWORD","value":"§"}]`, `{"ParameterKey":"DbPassword","ParameterValue":"§"}`,
		"password: |\n  §\nuser: ada", "variable \"db_password\" {\n  type = string\n  default = \"§\"\n}",
		"machine example.com login ada password §", "machine example.com\n  password §\n", "port 6379\nrequirepass §",
		"CREATE USER ada WITH PASSWORD '§';", "CREATE USER ada IDENTIFIED BY '§';",
		"define('DB_PASSWORD', '§');", `os.Setenv("API_KEY", "§")`, `os.getenv("DB_PASSWORD", "§")`, `process.env.DB_PASSWORD || "§"`, "echo ${DB_PASSWORD:-§}",
		`source.setPassword("§");`, `password: str = "§"`, `var password string = "§"`, `const PASSWORD: &str = "§";`, `char password[] = "§";`,
		`secret = b"§"`, `password = """§"""`, `password <- "§"`, "DB_PASSWORD ?= §", "const apiKey =\n  \"§\";",
		"\"password\":\n  \"§\"", "password:\n  §\n", `<password value="§"/>`, `<add value="§" key="DbPassword"/>`, "db:5432:shop:ada:§", "db.password §",
		"**Password:** §", "The password is `§`.", "PASS=§", "password: !!str §", `{"passwords": ["§"]}`, "PASSWORD\t§",
		"db:\n  password: my long § # old\n", "mysql -u root -p§ shop", "curl -s -u ada:§ localhost", "sshpass -p § ssh host", "redis-cli -a § ping", `psk="§"`, "Passwort: §", `ConvertTo-SecureString "§" -AsPlainText`, "ada:§@tcp(db:3306)/shop",
	} {
		for _, value := range []string{"marma" + "lade", noise(9) + "!"} {
			for _, wrap := range []func(string) string{strings.Clone, numbered, inJSON, func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }} {
				got := r.String(wrap(strings.Replace(form, "§", value, 1)))
				if strings.Contains(got, value[:5]) || !strings.Contains(got, "[redacted]") {
					t.Errorf("%q became %q", form, got)
				}
			}
		}
	}
}

func TestWhatIsAboutASecretStays(t *testing.T) {
	r := redactor(t, redact.Config{})
	for _, text := range []string{
		"PASSWORD_FILE=/run/secrets/db", "password_min_length: 12", "PASSWORD_TRIES=3", "secretName: tls-cert", "token_url: https://example.com/oauth2",
		"PasswordAuthentication no", "Password reset", "Secret Santa", "set the password before you start", `<input type="password" name="password"/>`,
		"<password>${DB_PASSWORD}</password>", "ENV DB_PASSWORD $DB_PASSWORD", `fields("password", "api_key")`, "mysql -u root -p shop", "password string", "  password TEXT\n", "the password is wrong",
		"secret:\n  name: db\n", "| password | string |",
		"sha256: " + strings.Repeat("0a1b", 16), "src/main/java/com/example/billing/invoices/InvoiceLineController",
	} {
		if got := r.String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestTablesAndPassphrasesAreHidden(t *testing.T) {
	for _, form := range []string{
		"user,password,role\nada,§,admin\n", "password,user\n§,ada", "Name;Login Password\nAda;§\n[… 90 rows …]\nBob;§\n", "id\tapi_key\n7\t§\n",
		`"url","user","password"` + "\n" + `"a,""b""","ada","§"`, "\ufeffuser, passwd\nada, §", "The export:\nuser,secret,db_password\nada,§,§\n",
		"| user | password |\n|---|---|\n| ada | § |", " id | password\n----+----------\n  1 | §\n(1 row)", "+--+--+\n| id | pwd |\n+--+--+\n| 1 | § |\n+--+--+",
		"password: §", "user: ada\nPassphrase: § # old\nport: 1", "[db]\npassword = §\n", "db.password=§\n", "users:\n- password: §\n", "WIFI_PASSWORD=§\n",
	} {
		for _, value := range []string{"two words", "Correct horse, battery 9", "it's p@ss w0rd/9", "marmalade"} {
			if strings.Contains(value, ",") && strings.Contains(form, ",") {
				continue
			}
			for _, wrap := range []func(string) string{strings.Clone, numbered, inJSON, func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }} {
				r := redactor(t, redact.Config{}).Sharing(new(redact.Known))
				got := r.String(wrap(strings.ReplaceAll(form, "§", value)))
				if want := wrap(strings.ReplaceAll(form, "§", "[redacted]")); got != want || r.String("Try "+value) != "Try [redacted]" {
					t.Errorf("%q with %q became %q", form, value, got)
				}
			}
		}
	}
}

func TestDatabasePasswordsAreHidden(t *testing.T) {
	for form, values := range map[string][]string{
		"sqlplus -s scott/§@orcl":                                                 {"tiger", "p4ss!"},
		"CONNECT scott/§@orcl":                                                    {"tiger"},
		`oracledb.connect("scott/§@db/shop")`:                                     {"tiger"},
		`expdp userid=scott/"§"@orcl`:                                             {"tiger"},
		"ORACLE_CONN=scott/§@orcl":                                                {"tiger"},
		"jdbc:oracle:thin:scott/§@db":                                             {"tiger"},
		"Use scott/§@//db/shop or scott/§@db:1521/shop.":                          {"tiger"},
		"Use scott/§@orcl.":                                                       {"Tiger2024"},
		"INSERT INTO u (name, password) VALUES ('a', '§');":                       {"tiger", "it''s, (ok)", `it\'s`},
		"insert into u (`pwd`, `note`)\nvalues\n  ('§', 'a, b'),\n  ('§', NULL);": {"two words"},
		`INSERT INTO u ("at", "api_key", "n") VALUES (f(1, 2), crypt('§', gen_salt('bf')), 'public')`: {"tiger"},
	} {
		for _, value := range values {
			for _, wrap := range []func(string) string{strings.Clone, numbered, inJSON} {
				got := redactor(t, redact.Config{}).String(wrap(strings.ReplaceAll(form, "§", value)))
				if got != wrap(strings.ReplaceAll(form, "§", "[redacted]")) {
					t.Errorf("%q with %q became %q", form, value, got)
				}
			}
		}
	}
	for _, text := range []string{
		"uses: actions/checkout@v4", "uses: Azure/K8s-deploy@main", "go get example.com/Owner/Repo2@branch", "npm i @types/node@next", "apache/log4j@trunk",
		"library/nginx@sha256:1234abcd", "sqlplus scott/$PASSWORD@orcl", "sqlplus / as sysdba", "sales/support@example.com", "img/Icon2@2x.png",
		`a{background:url("data:image/svg+xml,%3Csvg%3E%3C/svg%3E")}@media print{}`,
		"INSERT INTO u (name, password) VALUES ('ada', ?)", "INSERT INTO u (name, password) VALUES ('%s', '%s')",
		`"INSERT INTO u (password) VALUES ('" + password + "')"`, "INSERT INTO u (password_changed) VALUES ('2026-01-01')", "[(user, password), ('a', 'bcdef')]",
	} {
		if got := redactor(t, redact.Config{}).String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestCodeThatHandlesSecretsStays(t *testing.T) {
	r := redactor(t, redact.Config{})
	for _, text := range []string{
		"\tSecretKey []byte\n", "dst.SecretKey = make([]byte, n)", "opts.GetSSLPassword = func(context.Context) string {", "token := &oauth2.Token{",
		"const readPasswords = async () => {", "def read(self, name, pwd=None):", "case modePassword:\n\tfallthrough\n", "AuthStyle: oauth2.AuthStyleInParams,",
		"Password: c.Password,", "ClientSecret: clientSecret,", "self.pwd = self.password", "user, password = split(info)", `password = settings["db"]`,
		"password = await prompt()", `fmt.Errorf("writePrivateKey: %w", err)`, "connect(\n\tuser, password,\n\thost, port,\n)",
		"    password: The password to log in with", "    password: used for the proxy.", "| user | string |\n| password | string |\n| port | number |",
		"Give your name, password\nand nothing else.", "* `set password`: Change your login.", "open(req, user, passwd)\nopen(req, host, timeout)", "model,tokens,max_tokens\nsmall,1200,4096",
	} {
		for _, text := range []string{text, numbered(text)} {
			if got := r.String(text); got != text {
				t.Errorf("%q became %q", text, got)
			}
		}
	}
}

func TestAPasswordThatResemblesCodeIsHidden(t *testing.T) {
	r := redactor(t, redact.Config{})
	for _, value := range []string{"Summer(2024)", "summer(2024)", "Blue(sky)", "my.secret", "supersecret", "mySecret", "correct.horse.battery", "kq(x9!b)", "kq[7Zp", "kq(a)Zp", "kq,x=7Zp"} {
		if got := r.String("password: " + value); got != "password: [redacted]" && got != "password: [redacted])" {
			t.Errorf("%q became %q", value, got)
		}
	}
}

// keyFiles returns private keys that are made for the test, and open nothing.
func keyFiles(t *testing.T) (files []string) {
	cryptotest.SetGlobalRandom(t, 1)
	long, _ := rsa.GenerateKey(rand.Reader, 2048)
	curve, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	_, short, _ := ed25519.GenerateKey(rand.Reader)
	for _, key := range []any{long, curve, short} {
		der, err := x509.MarshalPKCS8PrivateKey(key)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, string(pemfile.EncodeToMemory(&pemfile.Block{Type: "PRIVATE" + " KEY", Bytes: der})))
	}
	return files
}

func TestAnyLinesOfAPrivateKeyAreHidden(t *testing.T) {
	r := redactor(t, redact.Config{})
	margins := []string{"§\n", "§\r\n", "12\t§\n", "deploy/key.txt:12:§\n", "    §\n", "+§\n", `  "§\n" +` + "\n", `§\n`, "# §\n"}
	for _, file := range keyFiles(t) {
		lines := strings.Split(strings.TrimSpace(file), "\n")
		for from := range lines {
			for _, count := range []int{2, 3, 20, len(lines)} {
				for _, margin := range margins {
					part, text := lines[from:min(from+count, len(lines))], ""
					for _, line := range part {
						text += strings.Replace(margin, "§", line, 1)
					}
					got := r.String(text) + r.String(inJSON(text))
					for _, line := range part {
						if !strings.HasPrefix(line, "-") && strings.Contains(got, line) {
							t.Fatalf("%d lines from line %d, as %q, became %q", count, from, margin, got)
						}
					}
				}
			}
		}
		for _, whole := range []string{base64.StdEncoding.EncodeToString([]byte(file)), strings.Join(lines[1:len(lines)-1], "")} {
			if got := r.String("DATA=" + whole); got != "DATA=[redacted]" {
				t.Errorf("a key on one line became %q", got)
			}
		}
	}
}

func TestACertificateStays(t *testing.T) {
	text := string(pemfile.EncodeToMemory(&pemfile.Block{Type: "CERTIFICATE", Bytes: []byte(noise(300))}))
	if got := redactor(t, redact.Config{}).String(numbered(text)); got != numbered(text) {
		t.Errorf("it became %q", got)
	}
}

func TestFragmentsHideASecretHoweverTheySplitIt(t *testing.T) {
	r := redactor(t, redact.Config{}).Sharing(new(redact.Known))
	r.Learn("password: 'open séame 9'")
	text := "So: open séame 9, open doors, open séame 9 or open"
	for size := 1; size <= len(text); size++ {
		var stream redact.Stream
		var shown strings.Builder
		for fragment := range slices.Chunk([]rune(text), size) {
			shown.WriteString(stream.Write(r, string(fragment)))
		}
		if got := shown.String() + stream.Flush(r); got != "So: [redacted], open doors, [redacted] or open" {
			t.Errorf("fragments of %d made %q", size, got)
		}
	}
	if got := new(redact.Stream).Write(r, "At last"); got != "At last" {
		t.Errorf("only %q was shown at once", got)
	}
}

func TestKnownSecretsAreHiddenWithoutTheirLabel(t *testing.T) {
	var known redact.Known
	reader, peer := redactor(t, redact.Config{}).Sharing(&known), redactor(t, redact.Config{}).Sharing(&known)
	long := "Zebra" + noise(20) + "Yak"
	reader.Learn("DB_PASSWORD=" + long + "\nPIN_SECRET=4711\nurl: db://ada:a%26b%20c9@host\npassword = cfg.Password\nsecret=secret\nself.password = value\npassphrase: 'two long words'")
	for text, want := range map[string]string{
		"It is " + long + ".":                      "It is [redacted].",
		"x" + long + "y":                           "x[redacted]y",
		long[:12] + "\n[… cut …]\n" + long[15:]:    "[redacted]\n[… cut …]\n[redacted]",
		`{"n":4711,"m":47110,"s":"a\u0026b c9"}`:   `{"n":"[redacted]","m":47110,"s":"[redacted]"}`,
		"say two long words, not two words":        "say [redacted], not two words",
		"the secret value is in cfg.Password":      "the secret value is in cfg.Password",
		"use tangerine, since API_KEY=tangerine ;": "use [redacted], since API_KEY=[redacted] ;",
	} {
		if got := peer.String(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if got := redactor(t, redact.Config{}).Sharing(new(redact.Known)).String(long); got != long {
		t.Errorf("another run made it %q", got)
	}
}
