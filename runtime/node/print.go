package node

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// String draws the node and those below it as a table of their totals.
func (n Node) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "node\tpassed\tblocked\tfailed\tin flight\tavg rt")
	n.draw(table, "", "")
	table.Flush()
	return text.String()
}

func (n Node) draw(table *tabwriter.Writer, branch, indent string) {
	fmt.Fprintf(table, "%s%s\t%d\t%d\t%d\t%d\t%v\n", branch, printable(n.Name),
		n.Total.Passed, n.Total.Blocked, n.Total.Failed, n.InFlight, n.Total.AvgRT().Round(time.Microsecond))
	for i, child := range n.Children {
		if i == len(n.Children)-1 {
			child.draw(table, indent+"└─ ", indent+"   ")
		} else {
			child.draw(table, indent+"├─ ", indent+"│  ")
		}
	}
}

// printable quotes a name that could break the table or drive a terminal.
func printable(name string) string {
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}
