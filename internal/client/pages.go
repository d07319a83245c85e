package client

import (
	"context"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/conclave/conclave/internal/wire"
)

// pages walks a list from its start, fetching a page when the last is used up. An error ends it.
func pages[Page, Item any](ctx context.Context, c *Client, path string, filter url.Values, split func(*Page) ([]Item, *string)) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		query := url.Values{"limit": {strconv.Itoa(wire.MaxPage)}}
		maps.Copy(query, filter)
		maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
		for {
			page, err := ask[Page](ctx, c, http.MethodGet, path+"?"+query.Encode(), nil)
			if err != nil {
				yield(*new(Item), err)
				return
			}
			items, next := split(page)
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if next == nil || *next == "" {
				return
			}
			query.Set("cursor", *next)
		}
	}
}

// Collect reads up to limit items of a list, or all of it if limit is 0. An empty list is not nil.
func Collect[Item any](list iter.Seq2[Item, error], limit int) ([]Item, error) {
	items := []Item{}
	for item, err := range list {
		if err != nil {
			return nil, err
		}
		if items = append(items, item); len(items) == limit {
			break
		}
	}
	return items, nil
}

// flag is a boolean filter, left out when false.
func flag(on bool) []string {
	if on {
		return []string{"true"}
	}
	return []string{""}
}
