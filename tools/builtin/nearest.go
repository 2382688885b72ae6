package builtin

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// minLikeness is the score below which a passage would mislead more than help.
const minLikeness = 0.3

// missError says that old is not in text, and shows the passage that is most like it.
func missError(text, old string) error {
	lines := slices.Collect(strings.Lines(text))
	length := min(strings.Count(strings.Trim(old, "\n"), "\n")+1, len(lines))
	first, likeness := nearestPassage(lines, length, old)
	if likeness < minLikeness {
		return errors.New("old is not in the file, nor is anything like it; read the file again")
	}
	passage := lines[first : first+length]
	var p page
	for i, line := range passage {
		shown, _ := excerpt([]byte(strings.TrimSuffix(line, "\n")), 0, pageBytes/length)
		p.add(fmt.Sprintf("%d\t%s", first+i+1, shown))
	}
	hint := ""
	if strings.Contains(squeeze(strings.Join(passage, "")), squeeze(old)) {
		hint = ", which differs only in spaces, tabs, line breaks or look-alike characters"
	}
	return fmt.Errorf("old is not in the file. Copy it exactly from the nearest text%s:\n%s", hint, p.text.String())
}

// nearestPassage returns the first of the length lines that share the most trigrams with
// old, and Dice's coefficient of the two. It takes time in proportion to the text.
func nearestPassage(lines []string, length int, old string) (first int, best float64) {
	spare, wanted := map[string]int{}, 0 // of old's trigrams, how many more there are than in the window
	for line := range strings.Lines(old) {
		eachTrigram(line, func(trigram string) {
			spare[trigram]++
			wanted++
		})
	}
	shared, total := 0, 0
	slide := func(line string, sign int) {
		eachTrigram(line, func(trigram string) {
			total += sign
			if n, ok := spare[trigram]; ok {
				shared += max(n, 0) - max(n-sign, 0)
				spare[trigram] = n - sign
			}
		})
	}
	for i, line := range lines {
		slide(line, +1)
		if i >= length {
			slide(lines[i-length], -1)
		}
		if score := 2 * float64(shared) / float64(wanted+total+1); i+1 >= length && score > best {
			first, best = i+1-length, score
		}
	}
	return first, best
}

func eachTrigram(line string, visit func(string)) {
	line = " " + squeeze(line) + " "
	for i := range len(line) - 2 {
		visit(line[i : i+3])
	}
}

// squeeze returns text as it would be typed, without white space.
func squeeze(text string) string { return strings.Join(strings.Fields(typed(text)), "") }
