// Command finetune adapts a text recognizer to lines that it misreads, and saves a folder that pir ocr and Paddle load.
//
//	go run ./examples/finetune MODEL LABELS OUT
//
// LABELS is PaddleOCR's label file: on each line the path of an image of one line of text, a tab, and that text.
// A tenth of the lines is held out, to measure the character error. After an interruption, the same command resumes.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/train"
	"github.com/pir/pir/core/vision"
)

type options struct {
	model, labels, images, out string
	epochs, batch              int
	rate                       float64
}

func main() {
	var o options
	flag.StringVar(&o.images, "images", "", "the folder that the paths in LABELS start from (default: that of LABELS)")
	flag.IntVar(&o.epochs, "epochs", 5, "how many times to go through the lines")
	flag.IntVar(&o.batch, "batch", 8, "lines in a step")
	flag.Float64Var(&o.rate, "rate", 3e-4, "the highest learning rate")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 3 || o.epochs < 1 || o.batch < 1 {
		log.Fatal("usage: finetune [-images FOLDER] [-epochs N] [-batch N] [-rate R] MODEL LABELS OUT")
	}
	o.model, o.labels, o.out = flag.Arg(0), flag.Arg(1), flag.Arg(2)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	before, after, err := run(ctx, o, log.Default())
	if stop(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("character error on the held-out lines: %.1f%% before, %.1f%% after\n", 100*before, 100*after)
}

// run returns the character error before and after training.
func run(ctx context.Context, o options, progress *log.Logger) (before, after float64, err error) {
	if _, err := os.Stat(filepath.Join(o.out, graphName)); err == nil {
		return 0, 0, fmt.Errorf("%s holds a model already; name a new folder", o.out)
	}
	r, err := loadRecognizer(o.model)
	if err != nil {
		return 0, 0, err
	}
	samples, err := r.readLabels(o.labels, cmp.Or(o.images, filepath.Dir(o.labels)), progress)
	if err != nil {
		return 0, 0, err
	}
	shuffle(samples, 0)
	held := max(len(samples)/10, 1)
	if before, err = characterError(ctx, o.model, samples[:held]); err != nil {
		return 0, 0, err
	}
	checkpoint := filepath.Join(o.out, "checkpoint.npz")
	if err := fit(ctx, r, samples[held:], checkpoint, o, progress); err != nil {
		return 0, 0, err
	}
	if err := core.SaveWithSettings(r.model, filepath.Join(o.out, graphName), settingsName, r.settings); err != nil {
		return 0, 0, err
	}
	after, err = characterError(ctx, o.out, samples[:held])
	return before, after, errors.Join(err, os.Remove(checkpoint))
}

// fit changes the recognizer's parameters. Each batch follows from the number of its step, so a checkpoint is all it takes to resume.
func fit(ctx context.Context, r *recognizer, samples []sample, checkpoint string, o options, progress *log.Logger) error {
	perEpoch := (len(samples) + o.batch - 1) / o.batch
	steps := o.epochs * perEpoch
	withLoss, err := train.WithCTCLoss(r.model)
	if err != nil {
		return err
	}
	trainer, err := train.New(withLoss, train.Options{
		Optimizer:          train.Adam{},
		Rate:               train.Warmup(steps/10, train.Cosine(o.rate, steps-steps/10)),
		ClipNorm:           5,
		IgnoreStopGradient: true,
	})
	if err != nil {
		return err
	}
	defer func() { _ = trainer.Close() }()
	if err := trainer.Restore(checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for trainer.Steps() < steps {
		epoch, first := trainer.Steps()/perEpoch, trainer.Steps()%perEpoch
		order := slices.Clone(samples)
		shuffle(order, epoch+1)
		for lines := range slices.Chunk(order[first*o.batch:], o.batch) {
			batch, err := r.batch(lines)
			if err != nil {
				return err
			}
			loss, err := trainer.Step(ctx, batch)
			if err != nil {
				return errors.Join(err, trainer.Save(checkpoint))
			}
			if done := trainer.Steps(); done%10 == 0 || done == steps {
				progress.Printf("epoch %d of %d, step %d of %d: loss %.3f", epoch+1, o.epochs, done, steps, loss)
			}
		}
		if err := trainer.Save(checkpoint); err != nil {
			return err
		}
	}
	maps.Copy(r.model.Params, trainer.Parameters())
	return nil
}

func shuffle(samples []sample, seed int) {
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
}

// characterError reads lines as any user of the model would, and returns the edits for each character that would correct them.
func characterError(ctx context.Context, model string, samples []sample) (float64, error) {
	predictor, err := vision.Load(model, vision.Options{})
	if err != nil {
		return 0, err
	}
	edits, characters := 0, 0
	for _, s := range samples {
		img, err := s.image()
		if err != nil {
			return 0, err
		}
		result, err := predictor.Predict(ctx, img)
		if err != nil {
			return 0, err
		}
		edits += editDistance([]rune(result.Lines[0].Text), []rune(s.text))
		characters += len(s.classes)
	}
	return float64(edits) / float64(characters), nil
}

func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0]++
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
