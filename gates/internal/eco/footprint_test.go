package eco

import (
	"reflect"
	"testing"

	"github.com/flow/flow/internal/shell"
)

func TestEveryListOfAFootprintIsJoined(t *testing.T) {
	var e Ecosystem
	for field, value := range reflect.ValueOf(&e.Footprint).Elem().Fields() {
		if field.Type != reflect.TypeFor[shell.Words]() {
			continue
		}
		value.SetString("marker")
		if joined := reflect.ValueOf(Set{e}.Footprint()).FieldByName(field.Name); !shell.Words(joined.String()).Has("marker") {
			t.Errorf("%s is missing from Footprint.lists", field.Name)
		}
	}
}
