package table_test

import (
	"fmt"

	"condp/schemas/table"
)

func ExampleTable_PartOf() {
	fmt.Println(table.Table("runs/lv/mse").PartOf("condp-untuned", 3))
	fmt.Println(table.Owns("condp-untuned-00003.parquet"), table.Owns("mine.parquet"))
	// Output:
	// runs/lv/mse/condp-untuned-00003.parquet
	// true false
}
