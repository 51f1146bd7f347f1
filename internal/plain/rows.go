package plain

// Rows makes a table's rows, one for each item.
func Rows[T any](items []T, cells func(T) []string) (rows [][]string) {
	for _, item := range items {
		rows = append(rows, cells(item))
	}
	return rows
}
