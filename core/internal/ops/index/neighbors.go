package index

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/declare"
	"github.com/pir/pir/core/internal/declare/legacy"
	"github.com/pir/pir/core/internal/rules/infermeta"
	"github.com/pir/pir/core/internal/rules/pace"
	"github.com/pir/pir/core/internal/rules/prim"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/tensor"
)

// The ops on a graph in compressed columns: the neighbours of node n are row[colptr[n]:colptr[n+1]].
// They sample from Paddle's distributions, but not its numbers, and keep all the neighbours in order if there are few enough.
var (
	sampleNeighbors = graphOp(`graph_sample_neighbors(Tensor row, Tensor colptr, Tensor x, Tensor? eids, Tensor? perm_buffer,
		int sample_size, bool return_eids, bool flag_perm_buffer) -> out, out_count, out_eids`, runSampleNeighbors,
		declare.Legacy{Type: "graph_sample_neighbors", Names: op.Names{
			"colptr": "Col_Ptr", "perm_buffer": "Perm_Buffer", "out_count": "Out_Count", "out_eids": "Out_Eids",
		}})
	weightedNeighbors = graphOp(`weighted_sample_neighbors(Tensor row, Tensor colptr, Tensor edge_weight, Tensor x, Tensor? eids,
		int sample_size, bool return_eids) -> out, out_count, out_eids`, runSampleNeighbors,
		declare.Legacy{Type: "weighted_sample_neighbors", Names: legacy.Verbatim("row colptr edge_weight x=input_nodes eids out=out_neighbors out_count out_eids")})
	khopSampler = graphOp(`graph_khop_sampler(Tensor row, Tensor colptr, Tensor x, Tensor? eids, int[] sample_sizes, bool return_eids)
		-> out_src, out_dst, sample_index, reindex_x, out_eids`, runKHop,
		declare.Legacy{Type: "graph_khop_sampler", Names: op.Names{
			"colptr": "Col_Ptr", "out_src": "Out_Src", "out_dst": "Out_Dst", "sample_index": "Sample_Index", "reindex_x": "Reindex_X", "out_eids": "Out_Eids",
		}})
	reindexGraph = graphOp(`reindex_graph(Tensor x, Tensor neighbors, Tensor count, Tensor? hashtable_value, Tensor? hashtable_index)
		-> reindex_src, reindex_dst, out_nodes`, runReindex,
		declare.Legacy{Type: "graph_reindex", Names: op.Names{
			"hashtable_value": "HashTable_Value", "hashtable_index": "HashTable_Index",
			"reindex_src": "Reindex_Src", "reindex_dst": "Reindex_Dst", "out_nodes": "Out_Nodes",
		}})
)

// graphOp declares an op whose results are lists of nodes or edges, of lengths that depend on the data.
func graphOp(signature string, run func(c *op.Call) error, form declare.Legacy) declare.Op {
	def := declare.Op{Signature: signature, Legacy: []declare.Legacy{form}, Kernels: []op.Kernel{op.OnHost(infermeta.Indices, run)}}
	if strings.Contains(signature, "sample") {
		def.Traits = op.Random
	}
	def.InferMeta = func(m *op.Meta) error {
		for _, result := range m.Schema.Results {
			dtype, shape := m.DType(m.Schema.Params[0].Name), tensor.Shape{tensor.Unknown}
			switch result.Name {
			case "out_count":
				dtype, shape[0] = tensor.Int32, m.Shape("x").Len()
			case "reindex_x":
				shape = m.Shape("x")
			case "out_src", "out_dst":
				shape = append(shape, 1)
			case "out_eids":
				if m.Bool("return_eids") && !m.Has("eids") {
					return errors.New("return_eids is set, and there are no eids")
				}
			}
			m.Set(result.Name, dtype, shape)
		}
		return nil
	}
	return def
}

type graph struct {
	row, colptr, eids []int64
	weights           []float64
}

func readGraph(c *op.Call) (graph, error) {
	g := graph{row: op.In[int64](c, "row"), colptr: op.In[int64](c, "colptr")}
	if c.Bool("return_eids") {
		g.eids = op.In[int64](c, "eids")
	}
	weighted := c.Schema.Param("edge_weight") != nil
	if weighted {
		g.weights = op.In[float64](c, "edge_weight")
	}
	if c.Bool("return_eids") && len(g.eids) != len(g.row) || weighted && len(g.weights) != len(g.row) {
		return g, fmt.Errorf("it has %d eids and %d weights, want one for each of the %d edges", len(g.eids), len(g.weights), len(g.row))
	}
	return g, nil
}

// sample returns the positions of up to size edges of a node, or of all if size is negative.
func (g graph) sample(meter *pace.Meter, node int64, size int) ([]int, error) {
	if node < 0 || node+1 >= int64(len(g.colptr)) || node == math.MaxInt64 {
		return nil, fmt.Errorf("there is no node %d: colptr has %d", node, len(g.colptr)-1)
	}
	start, end := g.colptr[node], g.colptr[node+1]
	if start < 0 || start > end || end > int64(len(g.row)) {
		return nil, fmt.Errorf("colptr gives node %d the edges from %d to %d, of %d", node, start, end, len(g.row))
	}
	edges := prim.Span(int(start), int(end))
	if meter.Spend(1 + len(edges)); size < 0 || size >= len(edges) {
		return edges, nil
	}
	// The edges race, each at the speed of its weight.
	times := make([]float64, len(edges))
	for i, edge := range edges {
		if times[i] = rand.ExpFloat64(); g.weights != nil {
			times[i] /= g.weights[edge]
		}
	}
	slices.SortFunc(edges, func(a, b int) int { return cmp.Compare(times[a-int(start)], times[b-int(start)]) })
	return edges[:size], nil
}

// elements returns a list's elements at some positions, or none if there is no list.
func elements(list []int64, positions []int) (picked []int64) {
	for i := 0; list != nil && i < len(positions); i++ {
		picked = append(picked, list[positions[i]])
	}
	return picked
}

func runSampleNeighbors(c *op.Call) error {
	g, err := readGraph(c)
	if err != nil {
		return err
	}
	var edges []int
	counts, meter := op.Out[int32](c, "out_count"), pace.Of(c)
	for i, node := range op.In[int64](c, "x") {
		sampled, err := g.sample(meter, node, c.Int("sample_size"))
		if err != nil {
			return err
		}
		edges, counts[i] = append(edges, sampled...), int32(len(sampled))
	}
	c.Set("out", tensor.Vector(elements(g.row, edges)...))
	c.Set("out_eids", tensor.Vector(elements(g.eids, edges)...))
	return nil
}

// A numbering gives nodes new numbers, in the order in which it meets them.
type numbering struct {
	nodes   []int64
	numbers map[int64]int64
}

func (n *numbering) of(nodes []int64) []int64 {
	numbers := make([]int64, len(nodes))
	for i, node := range nodes {
		number, known := n.numbers[node]
		if !known {
			number = int64(len(n.nodes))
			n.numbers[node], n.nodes = number, append(n.nodes, node)
		}
		numbers[i] = number
	}
	return numbers
}

func runKHop(c *op.Call) error {
	g, err := readGraph(c)
	if err != nil {
		return err
	}
	n, meter := numbering{numbers: map[int64]int64{}}, pace.Of(c)
	copy(op.Out[int64](c, "reindex_x"), n.of(op.In[int64](c, "x")))
	var edges []int
	var targets []int64
	frontier := slices.Clone(n.nodes)
	for _, size := range c.Ints("sample_sizes") {
		n.of(frontier) // all the nodes that are asked come before those that are only reached
		first, asked := len(edges), map[int64]bool{}
		for _, node := range frontier {
			sampled, err := g.sample(meter, node, size)
			if err != nil {
				return err
			}
			edges, targets, asked[node] = append(edges, sampled...), append(targets, slices.Repeat([]int64{node}, len(sampled))...), true
		}
		reached := slices.Compact(slices.Sorted(slices.Values(elements(g.row, edges[first:]))))
		frontier = slices.DeleteFunc(reached, func(node int64) bool { return asked[node] })
	}
	c.Set("out_src", tensor.Must(tensor.New(n.of(elements(g.row, edges)), len(edges), 1)))
	c.Set("out_dst", tensor.Must(tensor.New(n.of(targets), len(edges), 1)))
	c.Set("sample_index", tensor.Vector(n.nodes...))
	c.Set("out_eids", tensor.Vector(elements(g.eids, edges)...))
	return nil
}

// runReindex takes the counts of several kinds of edges one after another.
func runReindex(c *op.Call) error {
	n, neighbors := numbering{numbers: map[int64]int64{}}, op.In[int64](c, "neighbors")
	centres := n.of(op.In[int64](c, "x"))
	var targets []int64
	for i, count := range c.Ints("count") {
		if len(centres) == 0 || count < 0 || count > len(neighbors)-len(targets) {
			return fmt.Errorf("count holds %d, want counts for the nodes of x that add up to the %d neighbors", count, len(neighbors))
		}
		targets = append(targets, slices.Repeat(centres[i%len(centres):][:1], count)...)
	}
	c.Set("reindex_src", tensor.Vector(n.of(neighbors)...))
	c.Set("reindex_dst", tensor.Vector(targets...))
	c.Set("out_nodes", tensor.Vector(n.nodes...))
	return nil
}
