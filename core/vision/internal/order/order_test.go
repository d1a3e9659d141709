package order_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/vision/internal/order"
)

var phrase = regexp.MustCompile(`\S+( \S+)*`)

// draw makes an item of each phrase in a page of fixed-width text. An empty row is half as high as the others.
func draw(page string) (items []order.Item) {
	top := 0.0
	for row := range strings.Lines(page) {
		for _, at := range phrase.FindAllStringIndex(row, -1) {
			items = append(items, order.Item{Left: 10 * float64(at[0]), Right: 10 * float64(at[1]), Top: top, Bottom: top + 20, Text: row[at[0]:at[1]]})
		}
		if top += 12; strings.TrimSpace(row) != "" {
			top += 12
		}
	}
	return items
}

func read(items []order.Item) string {
	var texts []string
	for _, i := range order.Sort(items, false) {
		texts = append(texts, items[i].Text)
	}
	return strings.Join(texts, " ")
}

func TestLayouts(t *testing.T) {
	for name, c := range map[string]struct{ page, want string }{
		"columns between a header and a page number": {`
Daily Post                             Page 4




The barge came up the    Nobody on the bank saw
river in the morning     it leave again, or knew
and tied up at the       where it was bound for
mill.                    that night.




                      7`, "Daily Post Page 4 The barge came up the river in the morning and tied up at the mill. " +
			"Nobody on the bank saw it leave again, or knew where it was bound for that night. 7"},
		"a table that the gutter passes through": {`
The barge came up the    Nobody on the bank saw
river in the morning     it leave again, or knew
and tied up there.       where it was bound.

Item      Qty               Unit      Price

Rope      2                 m         4.10

A week went by before    Then the mill was sold
anyone asked about it    to a firm from the city
at the harbour.          and closed.`, "The barge came up the river in the morning and tied up there. Nobody on the bank saw it leave again, or knew where it was bound. " +
			"Item Qty Unit Price Rope 2 m 4.10 A week went by before anyone asked about it at the harbour. Then the mill was sold to a firm from the city and closed."},
		"a short heading over two more columns": {`
The barge came up the    Nobody on the bank saw
river in the morning     it leave again, or knew
and tied up there.       where it was bound.

Later

A week went by before    Then the mill was sold
anyone asked about it    to a firm from the city
at the harbour.          and closed.`, "The barge came up the river in the morning and tied up there. Nobody on the bank saw it leave again, or knew where it was bound. " +
			"Later A week went by before anyone asked about it at the harbour. Then the mill was sold to a firm from the city and closed."},
		"a table beside prose": {`
The barge came up the    Item      Price
river in the morning     Rope      4.10
and tied up by the old   Tar       9.00
mill, where it stayed    Oars      61.00
for a week.`, "The barge came up the river in the morning and tied up by the old mill, where it stayed for a week. Item Price Rope 4.10 Tar 9.00 Oars 61.00"},
		"justified lines in pieces": {`
The   barge   came  up    Nobody on the bank saw
the river that morning    it    leave   again, or
and tied up by the old    knew where it was going
mill.                     that night.`, "The barge came up the river that morning and tied up by the old mill. Nobody on the bank saw it leave again, or knew where it was going that night."},
		"a receipt with long names": {`
ORGANIC GREEN TEA BAGS     4.10
WHOLEMEAL RYE BREAD XL     2.35
EXTRA VIRGIN OLIVE OIL    11.00
DARK CHOCOLATE BAR BIG     1.99
RECYCLED PAPER TOWELS      3.49`, "ORGANIC GREEN TEA BAGS 4.10 WHOLEMEAL RYE BREAD XL 2.35 EXTRA VIRGIN OLIVE OIL 11.00 DARK CHOCOLATE BAR BIG 1.99 RECYCLED PAPER TOWELS 3.49"},
		"wrapped cells in padded rows": {`
1   The roof of the mill    It will be mended in    90
    lets in the rain.       the spring.

2   The lower lock gate     A new one has been      75
    no longer closes.       ordered.`, "1 The roof of the mill lets in the rain. It will be mended in the spring. 90 2 The lower lock gate no longer closes. A new one has been ordered. 75"},
		"wrapped cells without padding": {`
Site    Finding                 Cost
San     The roof of the mill    3270
Diego   lets in the rain.
Kyoto   None                    12`, "Site Finding Cost San Diego The roof of the mill lets in the rain. 3270 Kyoto None 12"},
		"a table of phrases under a header": {`
Topic                     Outcome

The price of diesel       Paid
Nine new classrooms       Built
The new timetable         Late
Its own accounts          Lost`, "Topic Outcome The price of diesel Paid Nine new classrooms Built The new timetable Late Its own accounts Lost"},
		"a form, and two addresses": {`
Name:    Ann Smith     Date:    4 May
Town:    Derby         Member:  Yes



Bill to:               Ship to:
Acme Tools             Brown and Sons
Sheffield              Bristol`, "Name: Ann Smith Date: 4 May Town: Derby Member: Yes Bill to: Acme Tools Sheffield Ship to: Brown and Sons Bristol"},
	} {
		t.Run(name, func(t *testing.T) {
			items, random := draw(c.page), rand.New(rand.NewPCG(1, 2))
			assert.Equal(t, c.want, read(items))
			random.Shuffle(len(items), func(i, k int) { items[i], items[k] = items[k], items[i] })
			for i := range items {
				items[i].Top, items[i].Bottom = items[i].Top+2*random.Float64(), items[i].Bottom+2*random.Float64()
			}
			assert.Equal(t, c.want, read(items), "shuffled, and with boxes as uneven as a detector's")
		})
	}
}

func TestEveryItemComesOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	texts := []string{"", "12.50", "Name:", "and then it went on", "The barge came up the", "春天的河水慢慢流过"}
	for range 300 {
		items := make([]order.Item, random.IntN(60))
		for i := range items {
			left, top := float64(random.IntN(4)*150+random.IntN(3)), float64(random.IntN(20)*12)
			width, height := []float64{0, 8, 60, 130, 130, 280}[random.IntN(6)], []float64{0, 10, 10, 10, 90}[random.IntN(5)]
			items[i] = order.Item{Left: left, Top: top, Right: left + width, Bottom: top + height, Text: texts[random.IntN(len(texts))], Continues: random.IntN(5) == 0}
		}
		sorted := slices.Sorted(slices.Values(order.Sort(items, random.IntN(2) == 0)))
		require.Len(t, sorted, len(items))
		for i, index := range sorted {
			require.Equal(t, i, index)
		}
	}
}

func BenchmarkSort(b *testing.B) {
	const section = "\nHeading\n\nThe barge came up the    Nobody on the bank saw\nriver in the morning     it leave again, or knew\nand tied up there.       where it was bound.\n"
	for name, page := range map[string]string{
		"sections/100": strings.Repeat(section, 100), "sections/1000": strings.Repeat(section, 1000),
		"cells/2000": strings.Repeat(strings.Repeat("1234  ", 20)+"\n", 100), "cells/20000": strings.Repeat(strings.Repeat("1234  ", 20)+"\n", 1000),
		"wide/20000": strings.Repeat(strings.Repeat("1234  ", 2000)+"\n", 10),
	} {
		items := draw(page)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				order.Sort(items, false)
			}
		})
	}
}
