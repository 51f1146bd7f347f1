package value

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/textfile"
)

// maxNodes limits a document once its aliases are expanded.
const maxNodes = 500_000

var (
	yamlInt   = lazy.Regexp(`^[-+]?(0b[01_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*|0x[0-9a-fA-F_]+)$`)
	yamlFloat = lazy.Regexp(`^(([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*)$`)
	yamlLine  = lazy.Regexp(`^yaml: (?:line (\d+): )?`)
)

// ParseYAML reads one document by the rules of YAML 1.1, except that dates and keys are text.
func ParseYAML(text string) (Value, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return Value{}, nil
	} else if err != nil {
		return Value{}, yamlError(text, err)
	}
	if err := decoder.Decode(&second); err != nil && !errors.Is(err, io.EOF) {
		return Value{}, yamlError(text, err)
	} else if err == nil && second.Content[0].Tag != "!!null" {
		return Value{}, &SyntaxError{second.Line, "a second YAML document starts here; merge it into the first"}
	}
	return new(yamlReader).read(document.Content[0], 0)
}

func yamlError(text string, err error) error {
	fault := &SyntaxError{1, err.Error()}
	if place := yamlLine().FindStringSubmatch(fault.Problem); place != nil {
		line, _ := strconv.Atoi(place[1])
		fault.Line, fault.Problem = max(line, 1), fault.Problem[len(place[0]):]
	}
	mend := "indent with spaces, and put patterns in single quotes"
	if line, slip := textfile.YAMLSlip(text); line > 0 {
		fault.Line, mend = line, slip
	}
	fault.Problem = "not valid YAML: " + fault.Problem + "; " + mend
	return fault
}

type yamlReader struct{ nodes int }

func (r *yamlReader) read(node *yaml.Node, depth int) (Value, error) {
	if r.nodes++; r.nodes > maxNodes || depth > maxDepth {
		return Value{}, &SyntaxError{node.Line, fmt.Sprintf("more than %d values or %d levels once aliases are expanded; simplify the file", maxNodes, maxDepth)}
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.read(node.Alias, depth+1)
	case yaml.MappingNode:
		return r.mapping(node, depth)
	case yaml.SequenceNode:
		list := Value{Kind: List, Line: node.Line}
		for _, child := range node.Content {
			item, err := r.read(child, depth+1)
			if err != nil {
				return list, err
			}
			list.Items = append(list.Items, item)
		}
		return list, nil
	default:
		v := scalar(node)
		v.Line = node.Line
		return v, nil
	}
}

func (r *yamlReader) mapping(node *yaml.Node, depth int) (Value, error) {
	object, own := Value{Kind: Object, Line: node.Line}, Value{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		member, err := r.read(node.Content[i+1], depth+1)
		switch {
		case err != nil:
			return object, err
		case key.Kind != yaml.ScalarNode:
			return object, &SyntaxError{key.Line, "a key must be text; put it in quotes"}
		case key.Tag != "!!merge":
			own.Keys, own.Items = append(own.Keys, key.Value), append(own.Items, member)
			continue
		case member.Kind != List:
			member.Items = []Value{member}
		}
		// Of several merged mappings the first wins, and so is added last.
		for _, merged := range slices.Backward(member.Items) {
			if merged.Kind != Object {
				return object, &SyntaxError{key.Line, "<< merges mappings only"}
			}
			object.Keys, object.Items = append(object.Keys, merged.Keys...), append(object.Items, merged.Items...)
		}
	}
	object.Keys, object.Items = append(object.Keys, own.Keys...), append(object.Items, own.Items...)
	object.dropRepeatedKeys()
	return object, nil
}

func scalar(node *yaml.Node) Value {
	tagged := node.Style&yaml.TaggedStyle != 0
	if tagged && node.Tag == "!!str" || !tagged && node.Style != 0 {
		return Of(node.Value)
	}
	if n, err := strconv.ParseFloat(node.Value, 64); tagged && node.Tag == "!!float" && err == nil {
		return Value{Kind: Float, Num: n}
	}
	switch node.Value {
	case "", "~", "null", "Null", "NULL":
		return Value{}
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return Value{Kind: Bool, Str: "true"}
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return Value{Kind: Bool, Str: "false"}
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return Value{Kind: Float, Num: math.Inf(1)}
	case "-.inf", "-.Inf", "-.INF":
		return Value{Kind: Float, Num: math.Inf(-1)}
	case ".nan", ".NaN", ".NAN":
		return Value{Kind: Float, Num: math.NaN()}
	}
	if !strings.ContainsAny(node.Value[:1], "0123456789+-.") {
		return Of(node.Value)
	}
	return number(node.Value)
}

// number reads YAML 1.1's numbers, which may be in base 2, 8, 16 or 60. Other text is a string.
func number(text string) Value {
	places := strings.Split(strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", ""), ":")
	switch {
	case yamlInt().MatchString(text):
		total := new(big.Int)
		for i, place := range places {
			digits, ok := new(big.Int).SetString(place, 10*min(i, 1))
			if !ok {
				return Of(text)
			}
			total.Add(total.Mul(total, big.NewInt(60)), digits)
		}
		if text[0] == '-' {
			total.Neg(total)
		}
		rounded, _ := total.Float64()
		return Value{Kind: Int, Str: total.String(), Num: rounded}
	case yamlFloat().MatchString(text):
		total := 0.0
		for _, place := range places {
			digits, _ := strconv.ParseFloat(place, 64)
			total = total*60 + digits
		}
		if text[0] == '-' {
			total = -total
		}
		return Value{Kind: Float, Num: total}
	}
	return Of(text)
}
