package hub

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// settings is what the environment says, read as huggingface_hub reads it.
type settings struct {
	endpoint, token string
	offline         bool
	// How long the hub may stay silent.
	listingPatience, downloadPatience time.Duration
}

func readSettings() settings {
	return settings{
		endpoint:        strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		token:           findToken(),
		offline:         isTrue(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE"))),
		listingPatience: patienceOf("HF_HUB_ETAG_TIMEOUT"), downloadPatience: patienceOf("HF_HUB_DOWNLOAD_TIMEOUT"),
	}
}

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(value))
}

func patienceOf(variable string) time.Duration {
	if seconds, err := strconv.ParseUint(os.Getenv(variable), 10, 32); err == nil && seconds > 0 {
		return time.Duration(seconds) * time.Second
	}
	return 10 * time.Second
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
