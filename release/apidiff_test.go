//go:build install

package release_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPICheckWantsEachBreakInTheChangelog(t *testing.T) {
	h := newHome(t)
	write := func(name, text string) {
		path := filepath.Join(h.dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	check := func(changelog string) (complaints string, err error) {
		write("CHANGELOG.md", changelog)
		var log strings.Builder
		command := h.command(inCheckout(t, "release/apidiff.sh"), inCheckout(t, "bin/apidiff"), "HEAD")
		command.Stderr = &log
		err = command.Run()
		return log.String(), err
	}

	const released = "package ir\ntype Op struct{ Line int }\nfunc (*Op) Clone() {}\nfunc Parse(string) {}\n"
	write("go.mod", "module example.com/m\ngo 1.26\n")
	write("core/ir/ir.go", released)
	write("core/shard/shard.go", "package shard\nfunc Split() {}\n")
	h.shell("git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm release")

	write("core/ir/ir.go", released+"func Added() {}\n")
	complaints, err := check("## Unreleased\n")
	require.NoError(t, err, complaints)

	write("core/ir/ir.go", "package ir\ntype Op struct{}\nfunc Parse([]byte) {}\n")
	require.NoError(t, os.RemoveAll(filepath.Join(h.dir, "core/shard")))
	names := []string{"`ir.Op.Line`", "`ir.Op.Clone`", "`ir.Parse`", "`core/shard`"}
	all := strings.Join(names, ", ")

	// Neither a longer name, nor the type of a member, nor an earlier release counts.
	complaints, err = check("## Unreleased\n`ir.ParseAll`, `ir.Op`\n## v1\n" + all)
	require.Error(t, err)
	for _, name := range names {
		require.Contains(t, complaints, "must name "+name)
	}

	complaints, err = check("## Unreleased\n" + all)
	require.NoError(t, err, complaints)
}
