package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/accrual/accrual/recipes"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCommand) Run() error {
	_, err := fmt.Print(completionScripts[c.Shell])
	return err
}

// completeCommand answers the scripts: with the kind of path that may come next, which
// the shell lists and quotes itself, and then with a line for each word that may.
type completeCommand struct {
	Words []string `arg:"" sep:"none" help:"The command line after accrual, up to the cursor."`
}

func (c *completeCommand) Run() error {
	parser, err := kong.New(grammar(c.Words[:len(c.Words)-1]), parserOptions()...)
	if err != nil {
		return err
	}
	paths, words := complete(parser.Model.Node, c.Words)
	_, err = fmt.Println(strings.Join(append([]string{paths}, words...), "\n"))
	return err
}

// The kinds of path.
const noPaths, anyFiles, onlyFolders = "none", "files", "folders"

var (
	// pathName matches the placeholder of a flag, or the name of an argument, that takes a path.
	pathName = regexp.MustCompile(`(?i)file|path|input|model|recipe|history`)
	// choices matches a placeholder that lists the values.
	choices = regexp.MustCompile(`^[a-z-]+(\|[a-z-]+)+$`)
)

// complete offers what the last of the words could become.
func complete(node *kong.Node, words []string) (paths string, offers []string) {
	var wanting *kong.Flag
	arguments, onlyArguments, last := 0, false, words[len(words)-1]
	for _, word := range words[:len(words)-1] {
		named := func(child *kong.Node) bool { return child.Name == word || slices.Contains(child.Aliases, word) }
		switch child := slices.IndexFunc(node.Children, named); {
		case wanting != nil:
			wanting = nil
		case !onlyArguments && word != "-" && strings.HasPrefix(word, "-"):
			onlyArguments, wanting = word == "--", flagWithValue(node, word)
		case child >= 0:
			node = node.Children[child]
		default:
			arguments++
		}
	}
	if name, value, ok := strings.Cut(last, "="); ok && wanting == nil && flagWithValue(node, name) != nil {
		wanting, last = flagWithValue(node, name), value
	}
	paths = noPaths
	switch count := len(node.Positional); {
	case wanting != nil:
		paths, offers = valuesOf(wanting.Value, wanting.PlaceHolder)
	case strings.HasPrefix(last, "-") && !onlyArguments:
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			offers = append(offers, "--"+flag.Name)
		}
	case arguments < count || count > 0 && node.Positional[count-1].IsCumulative():
		argument := node.Positional[min(arguments, count-1)]
		paths, offers = valuesOf(argument, argument.Name)
	case arguments == 0:
		for _, child := range node.Children {
			if !child.Hidden {
				offers = append(offers, child.Name)
			}
		}
	}
	return paths, slices.DeleteFunc(offers, func(offer string) bool { return offer == "" || !strings.HasPrefix(offer, last) })
}

func flagWithValue(node *kong.Node, word string) *kong.Flag {
	for _, flag := range slices.Concat(node.AllFlags(false)...) {
		if !flag.IsBool() && (word == "--"+flag.Name || word == "-"+string(flag.Short)) {
			return flag
		}
	}
	return nil
}

// valuesOf goes by what --help shows of a value, so no command needs to declare more.
func valuesOf(value *kong.Value, shown string) (paths string, words []string) {
	switch {
	case value.Enum != "":
		return noPaths, value.EnumSlice()
	case choices.MatchString(shown):
		return noPaths, strings.Split(shown, "|")
	case shown == "verdict":
		return noPaths, []string{"eligible", "ineligible", "unsure"}
	case strings.EqualFold(shown, "dir"):
		return onlyFolders, nil
	case strings.HasPrefix(strings.ToLower(shown), "recipe"):
		return anyFiles, recipes.Names()
	case pathName.MatchString(shown):
		return anyFiles, nil
	}
	return noPaths, nil
}
