//go:build manual

package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// setUp makes a copy of the checkout that also holds the files which the pages speak of.
const setUp = `
	git -C "$CHECKOUT" checkout-index --all --prefix="$PWD/"
	ln -s "$CHECKOUT/build" build
	sample=examples/sample
	ln -s $sample/reader MODEL
	ln -s $sample/hello.png image.png
	for name in in in.0 in.1 in.2 in.3; do cp $sample/reader/inputs.npz $name.npz; done
	for name in model rank0 rank1 rank2 rank3; do pir convert MODEL $name.json; done
	ln -s "$PIR_MODELS/pir-ppocrv5-mobile-det" PP-OCRv5_mobile_det
	ln -s "$PIR_MODELS/pir-ppocrv5-mobile-rec" PP-OCRv5_mobile_rec
	ln -s "$PIR_MODELS/blazeface" "$PIR_MODELS/ppocr-cls-v2" .
	printf "0\n180\n" >angles.txt
	ln -s PP-OCRv5_mobile_det/inputs.npz page.npz
	tar -chf det.tar PP-OCRv5_mobile_det
	tar -chf rec.tar PP-OCRv5_mobile_rec
	ln -s "$PIR_MODELS/../trained/picodet_lcnet_x1_0_fgd_layout_cdla" layout_cdla
	ln -s "$PIR_MODELS/../trained/SLANet_plus" .
	ln -s "$PIR_MODELS/../documents/digital.pdf" report.pdf
	mkdir scans work
	for name in page.jpg group.jpg line.jpg scans/page.jpg; do cp "$PIR_MODELS/images/5ghz.jpg" $name; done
	cp -R $sample/reader work/model
	cp in.npz work/
`

var (
	// elsewhere matches the commands that other suites run: those that install, that need the hub, or that serve until they are stopped.
	elsewhere = regexp.MustCompile(`^(go install|go mod|git config|GOPRIVATE=|npm install|pir view|pir serve|curl)|# .*Hugging Face`)
	// A make target need only exist, since the others are suites or benchmarks themselves.
	makeCommand = regexp.MustCompile(`^make `)
)

// Run it with make test-manual, which builds what it needs.
func TestCommandsRun(t *testing.T) {
	checkout, err := filepath.Abs("..")
	require.NoError(t, err)
	dir := t.TempDir()
	shell := func(t *testing.T, script string) {
		command := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", script)
		command.Dir, command.Env = dir, append(os.Environ(),
			"CHECKOUT="+checkout, "PIR_CACHE="+filepath.Join(checkout, "build", "cache"), "PATH="+filepath.Join(checkout, "bin")+":"+os.Getenv("PATH"),
			"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1",
			"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_oob_tcp_if_include=lo")
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s\n%s", script, output)
	}
	shell(t, setUp)
	for _, page := range pages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			for _, block := range blocks(t, page, "sh") {
				for _, line := range block {
					if !elsewhere.MatchString(line) {
						shell(t, makeCommand.ReplaceAllString(line, "make --dry-run "))
					}
				}
			}
		})
	}
}
