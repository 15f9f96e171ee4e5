package gen_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	"github.com/sentinel/sentinel/gen"
)

func ExampleGenerate() {
	plan, err := gen.Generate(context.Background(), gen.Config{Patterns: []string{"../testdata/golden/basic/input"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range plan.Resources {
		fmt.Println(r.Func, "is", r.Name)
	}
	for _, change := range plan.Changes { // plan.Write would make these
		fmt.Println("would write", filepath.Base(change.Path))
	}
	// Output:
	// GetUser is user.get
	// Count is user.Count
	// would write user.go
	// would write user.sentinel.go
}
