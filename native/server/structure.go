package server

import (
	"context"
	"net/http"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/ctxlock"
)

// structure holds the models that only /layout-parsing needs.
type structure struct {
	lock ctxlock.Lock
	// load is nil once they are there.
	load          func(context.Context) (layout, table *vision.Predictor, err error)
	layout, table *vision.Predictor
}

// addStructure completes a request's parser.
func (h *Handler) addStructure(ctx context.Context, s *settings) error {
	models := &h.structure
	return models.lock.Do(ctx, func() (err error) {
		if models.load != nil {
			if models.layout, models.table, err = models.load(ctx); err != nil {
				h.config.Logger.Error("the layout and table models cannot be loaded", "error", err)
				return refuse(http.StatusInternalServerError, "the layout and table models cannot be loaded: the server's log says why")
			}
			models.load = nil
		}
		if s.parser.Layout, s.parser.Table = models.layout, nil; s.tables {
			s.parser.Table = models.table
		}
		return nil
	})
}
