package githubsim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// page cuts out the page that the call asks for, and links to its neighbours.
func page[T any](c *call, all []T) []T {
	size, number := c.pageSize(), c.pageNumber()
	last := max(1, (len(all)+size-1)/size)
	var links []string
	if number < last {
		links = append(links, c.link("next", "page", number+1), c.link("last", "page", last))
	}
	if number > 1 {
		links = append(links, c.link("prev", "page", number-1), c.link("first", "page", 1))
	}
	if links != nil {
		c.header.Set("Link", strings.Join(links, ", "))
	}
	if number > last {
		return []T{}
	}
	return append([]T{}, all[(number-1)*size:min(number*size, len(all))]...)
}

func (c *call) pageSize() int {
	size, _ := strconv.Atoi(c.query.Get("per_page"))
	return min(cmp.Or(max(size, 0), 30), 100)
}

func (c *call) pageNumber() int {
	number, _ := strconv.Atoi(c.query.Get("page"))
	return max(number, 1)
}

func (c *call) link(rel, param string, to any) string {
	query := c.req.URL.Query()
	query.Set(param, fmt.Sprint(to))
	path, _, _ := strings.Cut(c.req.RequestURI, "?")
	return fmt.Sprintf("<%s%s?%s>; rel=%q", c.url, path, query.Encode(), rel)
}

// mapped never returns nil, so that an empty list is [] in JSON.
func mapped[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func find[T any](items []*T, match func(*T) bool) (*T, error) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i], nil
	}
	return nil, errNotFound
}

// orNull is how GitHub sends empty text.
func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// value copies a record, so that it can leave the lock.
func value[T any](record *T) T { return *record }

// wants reports whether a value passes the query's filter of that name, if there is one.
func (c *call) wants(param, have string) bool { return cmp.Or(c.query.Get(param), have) == have }
