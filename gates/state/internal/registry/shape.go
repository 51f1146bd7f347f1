package registry

// A role says what a key of a registry holds, and so how it is validated and resolved.
type role uint8

const (
	// Written plainly.
	anyText role = iota
	nonEmptyText
	flag
	choice
	// Written as a spec.
	tableSpec
	columnSpec
	textSpec
	scalarSpec
	numberSpec
	statusSpec
	sizeSpec
	// Written as a pointer only.
	fieldsPointer
	objectPointer
	// Containers.
	object
	list
)

// A field is one key of an object. The fields of a shape are in the order in which they resolve.
type field struct {
	key      string
	role     role
	optional bool
	choices  []string
	// shape describes an object, or each item of a list.
	shape *shape
	least int
	// distinct is the key whose value may not repeat in a list.
	distinct string
}

// A shape is an object's keys, or several sets of keys of which the key named by tag chooses one.
type shape struct {
	fields   []field
	tag      string
	variants map[string]*shape
}

func keys(fields ...field) *shape { return &shape{fields: fields} }

func key(name string, r role) field { return field{key: name, role: r} }

func oneOf(name string, choices ...string) field {
	return field{key: name, role: choice, choices: choices}
}

func optional(f field) field {
	f.optional, f.least = true, 0
	return f
}

func nested(name string, s *shape) field { return field{key: name, role: object, shape: s} }

func listOf(name string, least int, distinct string, s *shape) field {
	return field{key: name, role: list, shape: s, least: least, distinct: distinct}
}

func entryShape() *shape {
	pair := keys(key("column", columnSpec), key("value", scalarSpec))
	sidedPair := keys(append([]field{oneOf("tableSide", "left", "right")}, pair.fields...)...)
	pairs := func(name string) field { return listOf(name, 1, "column", pair) }
	id, table := key("id", nonEmptyText), key("table", tableSpec)
	row := []field{table, pairs("identityEq"), key("requiredFields", fieldsPointer)}
	expect := nested("expect", keys(oneOf("op", "eq", "gte", "lte"), key("value", numberSpec)))

	relational := &shape{tag: "checkKind", variants: map[string]*shape{
		"aggregate": keys(id, table, oneOf("fn", "COUNT_STAR", "SUM"), optional(key("sumColumn", columnSpec)),
			optional(listOf("whereEq", 0, "", pair)), expect),
		"join_count": keys(id, key("leftTable", tableSpec), key("rightTable", tableSpec),
			nested("join", keys(key("leftColumn", columnSpec), key("rightColumn", columnSpec))),
			optional(listOf("whereEq", 0, "", sidedPair)), expect),
		"related_exists": keys(id, key("childTable", tableSpec), pairs("matchEq")),
		"anti_join": keys(id, key("anchorTable", tableSpec), key("lookupTable", tableSpec), key("anchorColumn", columnSpec),
			key("lookupColumn", columnSpec), key("lookupPresenceColumn", columnSpec),
			optional(pairs("filterEqAnchor")), optional(pairs("filterEqLookup"))),
	}}
	verification := &shape{tag: "kind", variants: map[string]*shape{
		"sql_row":        keys(row...),
		"sql_row_absent": keys(table, pairs("identityEq"), optional(pairs("filterEq"))),
		"sql_effects":    keys(listOf("effects", 2, "id", keys(append([]field{id}, row...)...))),
		"sql_relational": keys(listOf("checks", 1, "id", relational)),
		"http_witness": keys(key("url", textSpec), optional(oneOf("method", "GET", "POST")), optional(key("expectedStatus", statusSpec)),
			optional(listOf("assertions", 0, "", keys(key("jsonPointer", nonEmptyText), key("value", scalarSpec))))),
		"object_storage_object": keys(key("bucket", textSpec), key("key", textSpec), optional(key("endpoint", textSpec)),
			optional(key("expectSizeBytes", sizeSpec)), optional(key("expectSha256", textSpec)), optional(key("expectEtag", textSpec))),
		"vector_document": keys(oneOf("provider", "pinecone", "weaviate", "chroma"), key("documentId", textSpec), key("indexName", textSpec),
			optional(key("namespace", textSpec)), optional(key("host", textSpec)), optional(key("metadataEq", objectPointer)),
			optional(key("expectPayloadSha256", textSpec))),
		"mongo_document": keys(key("collection", textSpec), key("filterPointer", objectPointer), key("requiredFields", objectPointer)),
	}}
	return keys(key("toolId", nonEmptyText), key("effectDescriptionTemplate", anyText),
		nested("verification", verification), optional(key("releaseCritical", flag)))
}
