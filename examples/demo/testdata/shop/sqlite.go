package main

import (
	"encoding/binary"
	"errors"
	"os"
)

// This writes SQLite's file format directly, so that the example needs no driver and no download.
// The database has two pages: the schema, and one small table.

const (
	pageSize    = 4096
	headerSize  = 100
	maxPayments = 100
	schema      = "CREATE TABLE payments (order_id, cents)"
)

func savePayments(path string, payments []Payment) error {
	if len(payments) > maxPayments {
		return errors.New("too many payments for one page")
	}
	var rows [][]byte
	for _, payment := range payments {
		rows = append(rows, row(payment.OrderID, payment.Cents))
	}
	first := page(headerSize, row("table", "payments", "payments", 2, schema))
	copy(first, "SQLite format 3\x00\x10\x00\x01\x01\x00\x40\x20\x20")
	first[47], first[59] = 4, 1 // The schema's format, and UTF-8.
	return os.WriteFile(path, append(first, page(0, rows...)...), 0o644)
}

// row encodes whole numbers and short texts.
func row(values ...any) []byte {
	header, body := []byte{byte(len(values) + 1)}, []byte{}
	for _, value := range values {
		switch value := value.(type) {
		case int:
			header, body = append(header, 4), binary.BigEndian.AppendUint32(body, uint32(value))
		case string:
			header, body = append(header, byte(13+2*len(value))), append(body, value...)
		}
	}
	return append(header, body...)
}

// page lays rows out as a leaf of a table, whose header starts at offset.
func page(offset int, rows ...[]byte) []byte {
	data, end := make([]byte, pageSize), pageSize
	for i, row := range rows {
		cell := append([]byte{byte(len(row)), byte(i + 1)}, row...)
		end -= len(cell)
		copy(data[end:], cell)
		binary.BigEndian.PutUint16(data[offset+8+2*i:], uint16(end))
	}
	data[offset] = 13
	binary.BigEndian.PutUint16(data[offset+3:], uint16(len(rows)))
	binary.BigEndian.PutUint16(data[offset+5:], uint16(end))
	return data
}
