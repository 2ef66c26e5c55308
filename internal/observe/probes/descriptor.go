// Package probes reads descriptors of USDT probes, compares them with a binary,
// and turns them into tapsets, scripts and reference pages.
package probes

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// A Type says how a value prints.
type Type string

const (
	String  Type = "s"
	Hex     Type = "x"
	Decimal Type = "d"
	Void    Type = "v" // a return that carries nothing
)

func isType(word string) bool { return len(word) == 1 && strings.Contains("sxdv", word) }

// A Value is an argument or a result.
type Value struct {
	Name string
	Type Type
	Text string
}

// A Function has the probe NAME__entry and, unless Result is nil, NAME__return.
type Function struct {
	Name      string
	Text      string
	Arguments []Value
	Result    *Value
}

const resultName = "ret"

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// No type looks like the first word of a sentence.
	sentenceStart = regexp.MustCompile(`^\p{Lu}\p{Ll}`)
	letter        = regexp.MustCompile(`^\pL$`)
	lowerWord     = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
)

// Parse reads a descriptor, whose lines end in \n. Errors start with file and the line.
// Each Text in the result is one line of printable characters.
func Parse(file, text string) ([]Function, error) {
	p := parser{lines: map[string]int{}, afterBlank: true}
	for i, line := range strings.Split(text, "\n") {
		if err := p.line(i+1, strings.Fields(line)); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
	}
	if len(p.functions) == 0 {
		return nil, fmt.Errorf("%s describes no probes", file)
	}
	return p.functions, nil
}

type parser struct {
	functions  []Function
	lines      map[string]int // where each function, and each FUNCTION.ARGUMENT, was named
	afterBlank bool
}

func (p *parser) line(number int, words []string) error {
	switch {
	case len(words) == 0:
		p.afterBlank = true
		return nil
	case words[0][0] == '#', len(p.functions) == 0 && strings.HasPrefix(words[0], "path:"):
		return nil
	case !identifier.MatchString(words[0]):
		return fmt.Errorf("%.40q is not a name: want letters, digits and _", words[0])
	}
	isOpen := len(p.functions) > 0 && p.functions[len(p.functions)-1].Result == nil
	isValue := words[0] == resultName || startsWithType(words[1:])
	afterBlank := p.afterBlank
	p.afterBlank = false
	switch {
	case isOpen && (isValue || !afterBlank): // a stray blank line does not end an entry
		return p.value(number, &p.functions[len(p.functions)-1], words[0], words[1:])
	case !afterBlank:
		return fmt.Errorf("%s follows ret, which ends an entry: a new entry needs a blank line before it", words[0])
	case words[0] == resultName:
		return errors.New("ret belongs to no entry")
	}
	p.functions = append(p.functions, Function{Name: words[0], Text: printable(words[1:])})
	return p.claim(words[0], number)
}

// startsWithType tells a type, even an unknown one, from a description: it is
// a lone letter that is no article, or a lower-case word before a sentence.
func startsWithType(words []string) bool {
	if len(words) == 0 {
		return false
	}
	beforeSentence := len(words) > 1 && sentenceStart.MatchString(words[1])
	isArticle := len(words) > 1 && strings.EqualFold(words[0], "a")
	return letter.MatchString(words[0]) && !isArticle || lowerWord.MatchString(words[0]) && beforeSentence
}

func (p *parser) value(number int, f *Function, name string, words []string) error {
	if name == resultName && (len(words) == 0 || sentenceStart.MatchString(words[0])) {
		f.Result = &Value{name, Decimal, printable(words)}
		return nil
	}
	if len(words) == 0 {
		return fmt.Errorf("%s has no type: want s, x or d", name)
	}
	if !isType(words[0]) {
		return fmt.Errorf("unknown type %.40q for %s: want s, x, d or v", words[0], name)
	}
	v := Value{name, Type(words[0]), printable(words[1:])}
	switch {
	case name == resultName:
		f.Result = &v
		return nil
	case v.Type == Void:
		return fmt.Errorf("%s has the type v, which only ret may have", name)
	}
	f.Arguments = append(f.Arguments, v)
	return p.claim(f.Name+"."+name, number)
}

func (p *parser) claim(name string, number int) error {
	if first, isTaken := p.lines[name]; isTaken {
		return fmt.Errorf("duplicate name %s, first on line %d", name, first)
	}
	p.lines[name] = number
	return nil
}

// printable joins words into text that cannot end a comment or steer a terminal.
func printable(words []string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, strings.Join(words, " "))
}
