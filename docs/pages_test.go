// These tests keep the manual true: its links lead somewhere, and its code is code that CI compiles and runs.
package docs_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func pages(t *testing.T) []string {
	manual, err := filepath.Glob("*.md")
	require.NoError(t, err)
	return append(manual, "../README.md", "../js/README.md")
}

// blocks returns the lines of each of a page's code blocks in a language.
func blocks(t *testing.T, page, language string) (all [][]string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(read(t, page), -1) {
		all = append(all, strings.Split(strings.TrimSpace(match[1]), "\n"))
	}
	return all
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`)
	source := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(source.ReplaceAllString(read(t, page), ""), -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), match[1]))
			assert.NoError(t, err, page)
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	readme := read(t, "../README.md")
	for _, page := range pages(t) {
		assert.True(t, filepath.Dir(page) != "." || strings.Contains(readme, "(docs/"+page+")"), page)
	}
}

// A page may leave out lines of an example, such as its checks of errors, and may add comments.
func TestGoCodeIsTakenFromAnExample(t *testing.T) {
	var examples [][]string
	require.NoError(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "build", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case entry.Name() == "example_test.go" || strings.HasPrefix(filepath.ToSlash(path), "../examples/") && filepath.Ext(path) == ".go":
			examples = append(examples, code(strings.Split(read(t, path), "\n")))
		}
		return nil
	}))
	for _, page := range pages(t) {
		for _, block := range blocks(t, page, "go") {
			found := slices.ContainsFunc(examples, func(example []string) bool { return isExcerpt(code(block), example) })
			assert.True(t, found, "no example has this code of %s:\n%s", page, strings.Join(block, "\n"))
		}
	}
}

// code returns lines without their comments and spacing, and without those that have nothing else.
func code(lines []string) (kept []string) {
	for _, line := range lines {
		line, _, _ = strings.Cut(" "+line, " // ")
		if words := strings.Fields(line); len(words) > 0 && words[0] != "//" {
			kept = append(kept, strings.Join(words, " "))
		}
	}
	return kept
}

func isExcerpt(lines, of []string) bool {
	for _, line := range of {
		if len(lines) > 0 && line == lines[0] {
			lines = lines[1:]
		}
	}
	return len(lines) == 0
}
