package hub

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// settings is what the environment says, read as huggingface_hub reads it.
type settings struct {
	endpoint, token string
	offline         bool
}

func readSettings() settings {
	return settings{
		endpoint: strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		token:    findToken(),
		offline:  isTrue(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE"))),
	}
}

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(value))
}

func findToken() string {
	if isTrue(os.Getenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
		return ""
	}
	if token := strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN"))); token != "" {
		return token
	}
	saved, _ := os.ReadFile(tokenPath()) // most users have never logged in
	return strings.TrimSpace(string(saved))
}

// tokenPath is where "hf auth login" keeps the token: under ~/.cache on every system.
func tokenPath() string {
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache"), "huggingface"))
	path := os.ExpandEnv(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(home, "token")))
	if rest, inHome := strings.CutPrefix(filepath.ToSlash(path), "~/"); inHome {
		if user, err := os.UserHomeDir(); err == nil {
			return filepath.Join(user, rest)
		}
	}
	return path
}
