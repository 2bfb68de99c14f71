package main

import (
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// maxDepth reaches the deepest field of a CronJobList, and ends the recursion in a CRD's schema.
const maxDepth = 14

type generator struct{ *rand.Rand }

func oneOf[T any](g generator, choices ...T) T {
	return choices[g.IntN(len(choices))]
}

// fill sets a random part of what target can hold.
func (g generator) fill(target reflect.Value, depth int) {
	if g.fillSpecial(target.Addr().Interface()) {
		return
	}
	count := g.IntN(3)
	if depth > maxDepth {
		count = 0
	}
	switch target.Kind() {
	case reflect.Bool:
		target.SetBool(oneOf(g, true, false))
	case reflect.Int32:
		target.SetInt(oneOf[int64](g, 0, 1, -1, 300, math.MaxInt32, math.MinInt32))
	case reflect.Int64:
		target.SetInt(oneOf(g, 0, -1, g.Int64(), math.MinInt64))
	case reflect.Uint8:
		target.SetUint(g.Uint64N(256))
	case reflect.Float64:
		target.SetFloat(oneOf(g, 0, 3, g.NormFloat64()))
	case reflect.String:
		target.SetString(oneOf(g, "", "a", "b", "grüß \"<\n", strings.Repeat("long", 40)))
	case reflect.Pointer:
		if count > 0 {
			target.Set(reflect.New(target.Type().Elem()))
			g.fill(target.Elem(), depth)
		}
	case reflect.Slice:
		target.Set(reflect.MakeSlice(target.Type(), count, count))
		for i := range count {
			g.fill(target.Index(i), depth)
		}
	case reflect.Map:
		target.Set(reflect.MakeMap(target.Type()))
		for range count {
			key, value := reflect.New(target.Type().Key()).Elem(), reflect.New(target.Type().Elem()).Elem()
			g.fill(key, depth)
			g.fill(value, depth)
			target.SetMapIndex(key, value)
		}
	case reflect.Struct:
		step := 1
		if target.Type() == reflect.TypeFor[apiextensionsv1.JSONSchemaProps]() {
			step = 4
		}
		for i := range target.NumField() {
			if g.IntN(4) > 0 {
				g.fill(target.Field(i), depth+step)
			}
		}
	}
}

// fillSpecial fills the types whose fields must agree with each other.
func (g generator) fillSpecial(target any) bool {
	raw := []byte(oneOf(g, `{}`, `{"a":[1,null,{"b":true}]}`, `"text"`, `1.5`))
	moment := time.Unix(oneOf(g, 0, g.Int64N(4e9)-1e9), g.Int64N(1e9))
	switch target := target.(type) {
	case *metav1.TypeMeta:
	case *metav1.Time:
		target.Time = moment
	case *metav1.MicroTime:
		target.Time = moment
	case *resource.Quantity:
		*target, _ = resource.ParseQuantity(g.quantity())
	case *intstr.IntOrString:
		*target = intstr.Parse(oneOf(g, "0", "-7", "", "http"))
	case *runtime.RawExtension:
		target.Raw = raw
	case *metav1.FieldsV1:
		target.Raw = raw
	case *apiextensionsv1.JSON:
		target.Raw = raw
	default:
		return false
	}
	return true
}

func (g generator) text(alphabet string, maxLength int) string {
	letters := make([]byte, g.IntN(maxLength+1))
	for i := range letters {
		letters[i] = alphabet[g.IntN(len(alphabet))]
	}
	return string(letters)
}

// quantity is usually well formed.
func (g generator) quantity() string {
	digits := func() string { return g.text("0001245689", oneOf(g, 2, 5, 12)) }
	suffixes := strings.Split(",,n,u,m,k,M,G,T,P,E,Ki,Mi,Gi,Ti,Pi,Ei,e3,E-4,e+10,e-12,e0,K,x,e", ",")
	return oneOf(g, "", "", "-", "+") + digits() + oneOf(g, "", "."+digits()) + oneOf(g, suffixes...)
}

// timestamp is often slightly wrong.
func (g generator) timestamp() string {
	fraction := oneOf(g, "", ".5", ".123456", ",123456", ".1234567891")
	text := []byte("2024-02-29T10:20:30" + fraction + oneOf(g, "Z", "+02:30", "-11:00"))
	if position := g.IntN(2 * len(text)); position < len(text) {
		text[position] = oneOf(g, []byte("0369 x")...)
	}
	return string(text)
}

// disturb changes one place in a JSON value, to something that may not fit there.
func (g generator) disturb(value any) any {
	switch inner := value.(type) {
	case map[string]any:
		if len(inner) > 0 && g.IntN(8) > 0 {
			key := oneOf(g, slices.Sorted(maps.Keys(inner))...)
			inner[key] = g.disturb(inner[key])
			return inner
		}
		if g.IntN(2) == 0 {
			inner["unknown"] = nil
			return inner
		}
	case []any:
		if len(inner) > 0 && g.IntN(8) > 0 {
			position := g.IntN(len(inner))
			inner[position] = g.disturb(inner[position])
			return inner
		}
	}
	return oneOf[any](g, nil, nil, true, 7, 1<<40, 1.5, "text", []any{}, []any{1}, []any{nil}, map[string]any{})
}
