package mpi

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLaunchersSizeMustAgree(t *testing.T) {
	for environment, blamed := range map[string]string{
		"PMI_SIZE=1":                            "",
		"PMI_SIZE=2":                            "PMI_SIZE is 2",
		"SLURM_NTASKS=4":                        "SLURM_NTASKS is 4",
		"SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=2": "SLURM_STEP_NUM_TASKS is 2",
		"SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=1": "",
		"SLURM_NTASKS=4 OMPI_COMM_WORLD_SIZE=1": "",
		"OMPI_COMM_WORLD_SIZE=2":                "OMPI_COMM_WORLD_SIZE is 2",
		"PADDLE_TRAINERS_NUM=8 PMI_SIZE=1":      "PADDLE_TRAINERS_NUM is 8",
		"PADDLE_GLOBAL_SIZE=8":                  "PADDLE_GLOBAL_SIZE is 8",
	} {
		t.Run(environment, func(t *testing.T) {
			for setting := range strings.FieldsSeq(environment) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			if blamed == "" {
				assert.NoError(t, checkLauncher(1))
			} else {
				assert.ErrorContains(t, checkLauncher(1), blamed)
			}
		})
	}
}

// MPI starts only once in a process, so the test runs itself again.
func TestOpenRefusesAnUnknownLauncher(t *testing.T) {
	if os.Getenv("PMI_SIZE") != "" {
		_, err := Open()
		require.ErrorContains(t, err, "PMI_SIZE is 2, but Open MPI finds a job of size 1")
		return
	}
	if _, err := load(); err != nil {
		t.Skip(err)
	}
	t.Setenv("PMI_SIZE", "2")
	output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput()
	require.NoError(t, err, "%s", output)
}
