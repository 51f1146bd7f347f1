// Package yaml11 reads YAML by the rules of version 1.1, as Python does, except that dates and keys are text.
package yaml11

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/textfile"
)

// maxNodes limits a document once its aliases are expanded.
const maxNodes = 500_000

var (
	yamlInt   = lazy.Regexp(`^[-+]?(0b[01_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*|0x[0-9a-fA-F_]+)$`)
	yamlFloat = lazy.Regexp(`^(([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*)$`)
)

// Parse reads one document. Its error starts with the line.
func Parse(text string) (jsonv.Value, error) {
	root, err := textfile.YAML(text)
	if err != nil {
		return jsonv.Value{}, err
	}
	return new(yamlReader).read(root, 0)
}

type yamlReader struct{ nodes int }

func (r *yamlReader) read(node *yaml.Node, depth int) (v jsonv.Value, err error) {
	if r.nodes++; r.nodes > maxNodes || depth > jsonv.MaxDepth {
		return v, fmt.Errorf("%d: more than %d values or %d levels once aliases are expanded; simplify the file",
			node.Line, maxNodes, jsonv.MaxDepth)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.read(node.Alias, depth+1)
	case yaml.MappingNode:
		v, err = r.mapping(node, depth)
	case yaml.SequenceNode:
		v = jsonv.Arr(make([]jsonv.Value, len(node.Content))...)
		for i := 0; i < len(v.Items) && err == nil; i++ {
			v.Items[i], err = r.read(node.Content[i], depth+1)
		}
	default:
		v = scalar(node)
	}
	v.Line = int32(node.Line)
	return v, err
}

func (r *yamlReader) mapping(node *yaml.Node, depth int) (jsonv.Value, error) {
	var inherited, own []jsonv.Value
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		member, err := r.read(node.Content[i+1], depth+1)
		switch {
		case err != nil:
			return jsonv.Value{}, err
		case key.Kind != yaml.ScalarNode:
			return jsonv.Value{}, fmt.Errorf("%d: a key must be text; put it in quotes", key.Line)
		case key.Tag != "!!merge":
			own = append(own, member.As(key.Value))
			continue
		case member.Kind != jsonv.Array:
			member.Items = []jsonv.Value{member}
		}
		// Of several merged mappings the first wins, and so is added last.
		for _, merged := range slices.Backward(member.Items) {
			if merged.Kind != jsonv.Object {
				return jsonv.Value{}, fmt.Errorf("%d: << merges mappings only", key.Line)
			}
			inherited = append(inherited, merged.Items...)
		}
	}
	return jsonv.Obj(jsonv.LastOfEachKey(append(inherited, own...))...), nil
}

func scalar(node *yaml.Node) jsonv.Value {
	tagged := node.Style&yaml.TaggedStyle != 0
	if tagged && node.Tag == "!!str" || !tagged && node.Style != 0 {
		return jsonv.Str(node.Value)
	}
	if n, err := strconv.ParseFloat(node.Value, 64); tagged && node.Tag == "!!float" && err == nil {
		return jsonv.Float(n)
	}
	switch node.Value {
	case "", "~", "null", "Null", "NULL":
		return jsonv.Value{Kind: jsonv.Null}
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return jsonv.Value{Kind: jsonv.Bool, Text: "true"}
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return jsonv.Value{Kind: jsonv.Bool, Text: "false"}
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return jsonv.Float(math.Inf(1))
	case "-.inf", "-.Inf", "-.INF":
		return jsonv.Float(math.Inf(-1))
	case ".nan", ".NaN", ".NAN":
		return jsonv.Float(math.NaN())
	}
	if !strings.ContainsAny(node.Value[:1], "0123456789+-.") {
		return jsonv.Str(node.Value)
	}
	return number(node.Value)
}

// number reads YAML 1.1's numbers, which may be in base 2, 8, 16 or 60. Other text is a string.
func number(text string) jsonv.Value {
	places := strings.Split(strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", ""), ":")
	switch {
	case yamlInt().MatchString(text):
		total := new(big.Int)
		for i, place := range places {
			digits, ok := new(big.Int).SetString(place, 10*min(i, 1))
			if !ok {
				return jsonv.Str(text)
			}
			total.Add(total.Mul(total, big.NewInt(60)), digits)
		}
		if text[0] == '-' {
			total.Neg(total)
		}
		return jsonv.Value{Kind: jsonv.Number, Text: total.String()}
	case yamlFloat().MatchString(text):
		total := 0.0
		for _, place := range places {
			digits, _ := strconv.ParseFloat(place, 64)
			total = total*60 + digits
		}
		if text[0] == '-' {
			total = -total
		}
		return jsonv.Float(total)
	}
	return jsonv.Str(text)
}
