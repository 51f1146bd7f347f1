package yaml11

import "testing"

func TestYAMLIsVersion11(t *testing.T) {
	for source, want := range map[string]string{
		"[yes, Off, y, n, 'no', ~, !!str 1]":                        `[True, False, 'y', 'n', 'no', None, '1']`,
		"[010, 09, 0x1f, 0b11, 0o7, 1_000, -1:30, 1e3, 1.0e+3, .5]": `[8, '09', 31, 3, '0o7', 1000, -90, '1e3', 1000.0, 0.5]`,
		"[2026-02-01, 1.2.3, -.inf]":                                `['2026-02-01', '1.2.3', -inf]`,
		"[&a {x: 1, z: 1}, {z: 3, <<: [*a, {x: 2}], z: 4}]":         `[{'x': 1, 'z': 1}, {'x': 1, 'z': 4}]`,
	} {
		if v, err := Parse(source); err != nil || v.Display() != want {
			t.Errorf("%s: got %s, %v", source, v.Display(), err)
		}
	}
}
