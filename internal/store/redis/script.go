package redis

import (
	"context"

	goredis "github.com/redis/go-redis/v9"
)

// script is sent by its digest, and by its source where Redis does not have it yet.
type script struct{ source, digest string }

func newScript(source string) script { return script{source, goredis.NewScript(source).Hash()} }

// bySource gives the words of a command that named the script by its digest, with the source in its place.
func (s script) bySource(words []any) []any { return append([]any{"eval", s.source}, words[2:]...) }

func lacksScript(err error) bool { return err != nil && goredis.HasErrorPrefix(err, "NOSCRIPT") }

func (p *pipeline) eval(ctx context.Context, s script, keys []string, args ...any) (*goredis.Cmd, error) {
	words := append(make([]any, 0, 3+len(keys)+len(args)), "evalsha", s.digest, len(keys))
	for _, key := range keys {
		words = append(words, key)
	}
	words = append(words, args...)
	cmd := goredis.NewCmd(ctx, words...)
	err := p.do(ctx, cmd)
	if lacksScript(err) {
		cmd = goredis.NewCmd(ctx, s.bySource(words)...)
		err = p.do(context.WithoutCancel(ctx), cmd)
	}
	return cmd, err
}
