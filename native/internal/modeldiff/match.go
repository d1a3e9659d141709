package modeldiff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
)

// Match is the correspondence between two models, and what differs.
type Match struct {
	Weights []Weight
	Ops     []Op

	a, b      *graph
	weightInA map[string]string
	// valueInB holds the counterparts of a's values.
	valueInB map[*ir.Value]*ir.Value
}

// Op is an op that differs. A and B are the labels of its first result in the two text forms.
type Op struct {
	Change string `json:"change"`
	Name   string `json:"op"`
	A      string `json:"a,omitempty"`
	B      string `json:"b,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Compare matches two models by the flow of their data, so that neither their formats nor the order of their ops matter.
func Compare(a, b *core.Model) *Match {
	m := &Match{a: newGraph(a), b: newGraph(b), valueInB: map[*ir.Value]*ir.Value{}}
	m.weightInA = pairWeights(m.a, m.b)
	for _, n := range m.b.nodes {
		if n.anchor != "" {
			n.anchor = cmp.Or(m.weightInA[n.anchor], "only in b: "+n.anchor)
		}
	}
	m.matchForward()
	m.matchBackward()
	m.compareWeights()
	m.compareOps()
	return m
}

// Size returns the numbers of weights and of ops that were compared in the first model.
func (m *Match) Size() (weights, ops int) { return len(m.a.weights), len(m.a.nodes) }

// key is equal for ops that do the same near the same weight.
func (n *node) key() string {
	if n.kind == feedKind {
		return n.settings["name"]
	}
	return fmt.Sprint(n.kind, n.settings, n.anchor)
}

func byKey(g *graph) map[string][]*node {
	groups := map[string][]*node{}
	for _, n := range g.nodes {
		groups[n.key()] = append(groups[n.key()], n)
	}
	return groups
}

// matchForward follows the data from the feeds. After ops that differ, it takes up again at one that is like no other.
func (m *Match) matchForward() {
	alikeInA, alikeInB := byKey(m.a), byKey(m.b)
	for _, n := range m.a.nodes {
		key, followers := n.key(), m.followers(n)
		if i := slices.IndexFunc(followers, func(other *node) bool { return other.key() == key }); i >= 0 {
			m.pair(n, followers[i])
			continue
		}
		for len(alikeInB[key]) > 0 && alikeInB[key][0].partner != nil {
			alikeInB[key] = alikeInB[key][1:]
		}
		if alike := alikeInB[key]; len(alike) > 0 && (len(n.inputs) == 0 || len(alike) == 1 && len(alikeInA[key]) == 1) {
			m.pair(n, alike[0])
		} else if len(followers) == 1 && len(alikeInA[followers[0].key()]) == 0 {
			m.pair(n, followers[0])
		}
		alikeInA[key] = alikeInA[key][1:]
	}
}

// followers returns the free ops of b that are of n's kind, and read the counterparts of its inputs.
func (m *Match) followers(n *node) (found []*node) {
	if len(n.inputs) == 0 || m.valueInB[n.inputs[0]] == nil {
		return nil
	}
	for _, reader := range m.b.readers[m.valueInB[n.inputs[0]]] {
		if reader.partner == nil && reader.kind == n.kind &&
			slices.EqualFunc(n.inputs, reader.inputs, func(a, b *ir.Value) bool { return m.valueInB[a] == b }) {
			found = append(found, reader)
		}
	}
	return found
}

// matchBackward pairs the ops of one kind that give the same input of a pair.
func (m *Match) matchBackward() {
	for _, n := range slices.Backward(m.a.nodes) {
		if n.partner == nil || len(n.inputs) != len(n.partner.inputs) {
			continue
		}
		for i, input := range n.inputs {
			a, b := m.a.nodeOf[input.Op()], m.b.nodeOf[n.partner.inputs[i].Op()]
			if a != nil && b != nil && a.partner == nil && b.partner == nil && a.kind == b.kind {
				m.pair(a, b)
			} else if m.valueInB[input] == nil {
				m.valueInB[input] = n.partner.inputs[i]
			}
		}
	}
}

func (m *Match) pair(a, b *node) {
	a.partner, b.partner = b, a
	pairValues := func(inA, inB []*ir.Value) {
		for i := range min(len(inA), len(inB)) {
			m.valueInB[inA[i]] = inB[i]
		}
	}
	pairValues(a.Results(), b.Results())
	for i := range min(len(a.Regions()), len(b.Regions())) {
		pairValues(a.Regions()[i].Block().Args(), b.Regions()[i].Block().Args())
	}
}

// compareOps lists the differences in a's order, with each op of b after the last pair before it.
func (m *Match) compareOps() {
	addedBefore, next := map[*node][]Op{}, (*node)(nil)
	for _, n := range slices.Backward(m.b.nodes) {
		if n.partner != nil {
			next = n.partner
		} else {
			addedBefore[next] = append(addedBefore[next], Op{Change: Added, Name: n.kind, B: m.b.label(n)})
		}
	}
	for _, n := range append(slices.Clone(m.a.nodes), nil) {
		slices.Reverse(addedBefore[n])
		m.Ops = append(m.Ops, addedBefore[n]...)
		switch {
		case n == nil:
		case n.partner == nil:
			m.Ops = append(m.Ops, Op{Change: Removed, Name: n.kind, A: m.a.label(n)})
		default:
			if changes := append(n.changes(n.partner), m.rewiring(n)...); len(changes) > 0 {
				m.Ops = append(m.Ops, Op{Changed, n.kind, m.a.label(n), m.b.label(n.partner), strings.Join(changes, ", ")})
			}
		}
	}
}

// rewiring lists the operands of a pair that are other weights, or come from other ops that both models have.
func (m *Match) rewiring(n *node) (changes []string) {
	inA, inB := tensorsIn(n.Operands()), tensorsIn(n.partner.Operands())
	if len(inA) != len(inB) {
		return []string{fmt.Sprintf("%d operands -> %d", len(inA), len(inB))}
	}
	for i, a := range inA {
		nameInA, _ := weightName(a)
		nameInB, _ := weightName(inB[i])
		sourceInA, sourceInB := m.a.nodeOf[a.Op()], m.b.nodeOf[inB[i].Op()]
		switch {
		case nameInA != "" && nameInB != "" && m.weightInA[nameInB] != nameInA:
			changes = append(changes, fmt.Sprintf("reads %s -> %s", nameInA, nameInB))
		case sourceInA != nil && sourceInB != nil && sourceInA.partner != nil && sourceInB.partner != nil && m.valueInB[a] != inB[i]:
			changes = append(changes, fmt.Sprintf("reads %s -> %s", m.a.labels[a], m.b.labels[inB[i]]))
		}
	}
	return changes
}
