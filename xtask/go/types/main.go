// Command types prints the table of built-in types. It joins the Go types, for their encodings, with the
// OpenAPI v3 definitions on standard input, for how they merge. Its arguments are the served group versions.
// The table's reader describes the format.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"shakedown/xtask/kinds"
)

// definition is the part of an OpenAPI schema that Go types do not tell.
type definition struct {
	Properties map[string]definition
	Items      *definition
	Values     *definition `json:"additionalProperties"`
	Required   []string
	Enum       []string
	Default    any
	ListType   string   `json:"x-kubernetes-list-type"`
	ListKeys   []string `json:"x-kubernetes-list-map-keys"`
	MapType    string   `json:"x-kubernetes-map-type"`
	Patch      string   `json:"x-kubernetes-patch-strategy"`
	PatchKey   string   `json:"x-kubernetes-patch-merge-key"`
	Unions     any      `json:"x-kubernetes-unions"`
}

// encodings names the JSON form of each type that has one of its own.
var encodings = map[string]string{
	"Time":                         "time",
	"MicroTime":                    "microtime",
	"Quantity":                     "quantity",
	"IntOrString":                  "int-or-string",
	"RawExtension":                 "raw",
	"FieldsV1":                     "raw",
	"JSON":                         "raw",
	"JSONSchemaPropsOrArray":       "either",
	"JSONSchemaPropsOrBool":        "either",
	"JSONSchemaPropsOrStringArray": "either",
}

type table struct {
	definitions map[string]definition
	// apiVersions maps the import path of each package with kinds to their apiVersion.
	apiVersions map[string]string
	isKind      map[reflect.Type]bool
	entries     map[reflect.Type]string
}

func main() {
	t := table{apiVersions: map[string]string{}, isKind: map[reflect.Type]bool{}, entries: map[reflect.Type]string{}}
	if err := json.NewDecoder(os.Stdin).Decode(&t.definitions); err != nil {
		log.Fatal(err)
	}
	for _, kind := range kinds.All(os.Args[1:]) {
		t.apiVersions[kind.Type.PkgPath()] = kind.GroupVersion().String()
		t.isKind[kind.Type] = true
	}
	for _, kind := range kinds.All(os.Args[1:]) {
		t.add(kind.Type)
	}
	t.add(reflect.TypeFor[metav1.Patch]())

	byName := func(a, b reflect.Type) int {
		return cmp.Or(cmp.Compare(t.label(a), t.label(b)), cmp.Compare(a.Name(), b.Name()))
	}
	current := ""
	for _, named := range slices.SortedFunc(maps.Keys(t.entries), byName) {
		if named.PkgPath() != current {
			current = named.PkgPath()
			fmt.Printf("package %s %s\n", t.label(named), openAPIPackage(named))
		}
		fmt.Print(t.entries[named])
	}
}

// label is what the table calls a type's package.
func (t table) label(named reflect.Type) string {
	return cmp.Or(t.apiVersions[named.PkgPath()], path.Base(named.PkgPath()))
}

func openAPIPackage(named reflect.Type) string {
	return strings.ReplaceAll(strings.Replace(named.PkgPath(), "k8s.io", "io.k8s", 1), "/", ".")
}

// add describes a named type, and all that it refers to.
func (t table) add(named reflect.Type) {
	if _, seen := t.entries[named]; seen {
		return
	}
	t.entries[named] = ""
	published := t.definitions[openAPIPackage(named)+"."+named.Name()]
	var form string
	switch {
	case reflect.PointerTo(named).Implements(reflect.TypeFor[json.Unmarshaler]()):
		if form = encodings[named.Name()]; form == "" {
			log.Fatalf("%v has a JSON form of its own, which the table cannot describe", named)
		}
	case t.isKind[named]:
		form = "kind"
	case named.Kind() == reflect.Struct:
		form = "struct"
	default:
		form = t.structure(named, named)
	}
	heading := append([]string{"type", named.Name(), form}, published.facts()...)
	if _, isMessage := named.MethodByName("Marshal"); isMessage && named.Kind() == reflect.Slice {
		heading = append(heading, "wrapped")
	}
	entry := line(heading)
	if form == "kind" || form == "struct" || form == "either" {
		entry += t.fields(named, published)
	}
	t.entries[named] = entry
}

func (t table) fields(owner reflect.Type, published definition) string {
	var lines string
	for i := range owner.NumField() {
		field := owner.Field(i)
		options := strings.Split(field.Tag.Get("json"), ",")
		number := "-"
		if tag := strings.Split(field.Tag.Get("protobuf"), ","); len(tag) > 1 {
			number = tag[1]
		}
		words := []string{cmp.Or(options[0], field.Name), number, t.reference(field.Type, owner)}
		if field.Anonymous && options[0] == "" {
			words[0] = "..."
			// OpenAPI knows these fields only as part of the outer type.
			name := openAPIPackage(field.Type) + "." + field.Type.Name()
			if _, known := t.definitions[name]; !known && published.Properties != nil {
				t.definitions[name] = definition{Properties: published.Properties, Required: published.Required}
				delete(t.entries, field.Type)
				t.add(field.Type)
			}
		}
		if slices.Contains(published.Required, words[0]) {
			words = append(words, "required")
		}
		words = append(words, published.Properties[words[0]].facts()...)
		isStruct := field.Type.Kind() == reflect.Struct
		if slices.Contains(options[1:], "omitzero") || slices.Contains(options[1:], "omitempty") && !isStruct {
			words[0] += "?"
		}
		lines += "  " + line(words)
	}
	return lines
}

// reference spells a type as seen from the package of another.
func (t table) reference(goType, from reflect.Type) string {
	if goType.PkgPath() == "" {
		return t.structure(goType, from)
	}
	t.add(goType)
	if goType.PkgPath() == from.PkgPath() {
		return goType.Name()
	}
	return t.label(goType) + "." + goType.Name()
}

func (t table) structure(goType, from reflect.Type) string {
	switch goType.Kind() {
	case reflect.Pointer:
		return "*" + t.reference(goType.Elem(), from)
	case reflect.Slice:
		if goType.Elem().Kind() == reflect.Uint8 {
			return "bytes"
		}
		return "[]" + t.reference(goType.Elem(), from)
	case reflect.Map:
		return "map[" + t.reference(goType.Key(), from) + "]" + t.reference(goType.Elem(), from)
	case reflect.Interface:
		return "any"
	case reflect.Bool, reflect.Int32, reflect.Int64, reflect.Float64, reflect.String:
		return goType.Kind().String()
	}
	panic(fmt.Sprintf("the table cannot describe %v", goType))
}

func (d definition) facts() []string {
	if inner := cmp.Or(d.Items, d.Values); inner != nil {
		d.Enum = inner.Enum
	}
	var facts []string
	for _, fact := range [][2]string{
		{"list", d.ListType},
		{"keys", strings.Join(d.ListKeys, ",")},
		{"map", d.MapType},
		{"patch", d.Patch},
		{"patchKey", d.PatchKey},
		{"default", compact(d.Default)},
		{"unions", compact(d.Unions)},
		// The last, because its values may hold spaces.
		{"enum", strings.Join(d.Enum, ",")},
	} {
		if fact[1] != "" {
			facts = append(facts, fact[0]+"="+fact[1])
		}
	}
	return facts
}

func compact(value any) string {
	if value == nil {
		return ""
	}
	text, err := json.Marshal(value)
	if err != nil {
		log.Fatal(err)
	}
	return string(text)
}

func line(words []string) string {
	for _, word := range words {
		if strings.Contains(word, " ") && !strings.HasPrefix(word, "enum=") {
			log.Fatalf("%q holds a space", word)
		}
	}
	return strings.Join(words, " ") + "\n"
}
