package script_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pir/pir/internal/script"
)

func TestIsNumber(t *testing.T) {
	for text, want := range map[string]bool{"1,204.50": true, "5 m": true, "٣": true, "-": true, "—": true, "": false, "Q3 sales": false, "%": false} {
		assert.Equal(t, want, script.IsNumber(text), text)
	}
}

func TestLeftwards(t *testing.T) {
	assert.Equal(t, 2, script.Leftwards("שלום, 12 ab"))
	assert.Equal(t, -2, script.Leftwards("中文"))
}
