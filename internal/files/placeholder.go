package files

import (
	"errors"
	"strings"
)

// HeadSize is how much of a file is enough to tell what it is.
const HeadSize = 512

// ErrLFSPointer is what [CheckPlaceholder] says of a file that was cloned without Git LFS.
var ErrLFSPointer = errors.New("this is a Git LFS pointer, not the file itself: fetch it with git lfs pull")

// CheckPlaceholder returns an error that says what a file is, if its start shows it to be one of those.
func CheckPlaceholder(head []byte) error {
	text := strings.ToLower(strings.TrimSpace(string(head[:min(len(head), HeadSize)])))
	if strings.HasPrefix(text, "version https://git-lfs") {
		return ErrLFSPointer
	}
	for _, tag := range []string{"<!doctype", "<html", "<head", "<body", "<!--", "<?xml"} {
		if strings.HasPrefix(text, tag) {
			return errors.New("this is an HTML or XML page, not a model's file: the download may have failed")
		}
	}
	return nil
}
