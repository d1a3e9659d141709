package mpi

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/driver"
)

// library is Open MPI's C interface. Its predefined handles are the addresses of symbols.
type library struct{ symbols map[string]uintptr }

var functions = []string{
	"MPI_Init_thread", "MPI_Finalize", "MPI_Abort", "MPI_Comm_rank", "MPI_Comm_size",
	"MPI_Comm_group", "MPI_Group_incl", "MPI_Group_free", "MPI_Comm_create_group",
	"MPI_Isend", "MPI_Test", "MPI_Iprobe", "MPI_Recv",
	"MPI_Allreduce", "MPI_Reduce", "MPI_Reduce_scatter_block", "MPI_Bcast", "MPI_Scatter", "MPI_Allgather",
}

const worldSymbol = "ompi_mpi_comm_world"

var datatypes = map[tensor.DType]string{
	tensor.Uint8: "ompi_mpi_byte", tensor.Int32: "ompi_mpi_int32_t", tensor.Int64: "ompi_mpi_int64_t",
	tensor.Float32: "ompi_mpi_float", tensor.Float64: "ompi_mpi_double",
	tensor.Complex64: "ompi_mpi_c_float_complex", tensor.Complex128: "ompi_mpi_c_double_complex",
}

var combiners = []string{
	driver.CombineSum: "ompi_mpi_op_sum", driver.CombineMax: "ompi_mpi_op_max",
	driver.CombineMin: "ompi_mpi_op_min", driver.CombineProduct: "ompi_mpi_op_prod",
}

func load() (*library, error) {
	lookUp, err := openLibrary()
	if err != nil {
		return nil, err
	}
	l := &library{symbols: map[string]uintptr{}}
	for _, name := range slices.Concat([]string{worldSymbol}, functions, combiners, slices.Collect(maps.Values(datatypes))) {
		if l.symbols[name], err = lookUp(name); err != nil {
			return nil, fmt.Errorf("the MPI library has no %s, want Open MPI 3 or later", name)
		}
	}
	return l, nil
}

// call calls a function. What an argument points to stays in place until it returns.
//
//go:uintptrescapes
func (l *library) call(function string, args ...uintptr) { invoke(l.symbols[function], args...) }

func (l *library) world() uintptr { return l.symbols[worldSymbol] }

func (l *library) byteType() uintptr { return l.symbols[datatypes[tensor.Uint8]] }
