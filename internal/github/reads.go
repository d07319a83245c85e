package github

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/goccy/go-json"
)

const (
	pageSize = 100
	maxPages = 2000
)

var nextLink = regexp.MustCompile(`<([^>]+)>;\s*rel="next"`)

// get reads path conditionally.
func get[T any](ctx context.Context, c *client, path string) (T, error) {
	value, _, err := getPage(ctx, c, path, func(T, string) bool { return true })
	return value, err
}

// getPage reads path conditionally, and returns the address of the next page too. keep says whether a new answer may
// be remembered.
func getPage[T any](ctx context.Context, c *client, path string, keep func(T, string) bool) (value T, next string, err error) {
	key := etagKey{c.installation, path}
	known := c.app.etags.get(key)
	ans, err := c.do(ctx, request{method: http.MethodGet, path: path, etag: known.etag}, into(&value))
	if err != nil {
		return value, "", err
	}
	if ans.unchanged {
		err = into(&value)(known.value)
		return value, known.next, err
	}
	if link := nextLink.FindStringSubmatch(ans.header.Get("Link")); link != nil {
		next = link[1]
	}
	entry := etagEntry{etag: ans.header.Get("Etag"), next: next}
	if entry.etag != "" && keep(value, next) {
		// Only the fields that were decoded are remembered: a small part of most answers.
		if entry.value, err = json.Marshal(value); err == nil {
			c.app.etags.put(key, entry)
		}
	}
	return value, next, err
}

// walk reads the pages of a list, each a P that holds items, until visit returns false or the list ends.
func walk[P, T any](ctx context.Context, c *client, path string, items func(P) []T, visit func(T) bool) error {
	next := firstPage(path)
	for range maxPages {
		page, after, err := listPage(ctx, c, next, items)
		if err != nil {
			return err
		}
		for _, item := range items(page) {
			if !visit(item) {
				return nil
			}
		}
		if next = after; next == "" {
			return nil
		}
	}
	return fmt.Errorf("the list %s is %w: over %d pages", path, ErrTooLarge, maxPages)
}

// listPage reads one page of a list. A full last page is not remembered: it keeps its ETag when the list grows past
// it, so a 304 would hide the new page.
func listPage[P, T any](ctx context.Context, c *client, path string, items func(P) []T) (page P, next string, err error) {
	return getPage(ctx, c, path, func(page P, next string) bool { return next != "" || len(items(page)) < pageSize })
}

func firstPage(path string) string {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return fmt.Sprintf("%s%sper_page=%d", path, separator, pageSize)
}

// listWithin reads a whole list whose pages wrap their items in an object.
func listWithin[P, T any](ctx context.Context, c *client, path string, items func(P) []T) ([]T, error) {
	var all []T
	err := walk(ctx, c, path, items, func(item T) bool {
		all = append(all, item)
		return true
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// list reads a whole list whose pages are arrays.
func list[T any](ctx context.Context, c *client, path string) ([]T, error) {
	return listWithin(ctx, c, path, bare[T])
}

// listWhile reads a list up to the first item that is not wanted.
func listWhile[T any](ctx context.Context, c *client, path string, wanted func(T) bool) ([]T, error) {
	var all []T
	err := walk(ctx, c, path, bare[T], func(item T) bool {
		if !wanted(item) {
			return false
		}
		all = append(all, item)
		return true
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func bare[T any](page []T) []T { return page }

// each converts a list.
func each[T, U any](items []T, convert func(T) U) []U {
	var converted []U
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
