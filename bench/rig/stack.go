package rig

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
)

// Stack is one contender: a server, and its Redis if it has one.
type Stack struct {
	*Process
	Redis *Process
	Dir   string

	rig   *Rig
	ports [3]string // of the server, its metrics and Redis
}

func (r *Rig) newStack(ctx context.Context, redis bool) (s *Stack, err error) {
	s = &Stack{rig: r}
	if s.ports, err = freePorts(ctx); err != nil {
		return nil, err
	}
	if s.Dir, err = os.MkdirTemp(r.Dir, "stack-"); err != nil || !redis {
		return s, err
	}
	s.Redis, err = start(ctx, r.Command(ctx, nil, "redis-server", "--bind", "127.0.0.1", "--port", s.ports[2], "--dir", s.Dir,
		"--appendonly", "yes", "--appendfsync", "always", "--save", "", "--maxmemory-policy", "noeviction"), s.Dir, s.ports[2])
	return s, err
}

// Close kills the processes and removes their data.
func (s *Stack) Close() {
	s.stop()
	s.Redis.stop()
	_ = os.RemoveAll(s.Dir) // the Rig's folder goes in the end
}

func (r *Rig) peer(ctx context.Context, redis bool, env []string, args ...string) (*Stack, error) {
	s, err := r.newStack(ctx, redis)
	if err != nil {
		return nil, err
	}
	env = append(env, "HOST=127.0.0.1", "PORT="+s.ports[0], "REDIS_PORT="+s.ports[2], "NODE_ENV=production",
		"APP_ID="+strconv.Itoa(AppID), "PRIVATE_KEY="+string(r.key), "WEBHOOK_SECRET="+Secret, "WEBHOOK_PATH=/webhook")
	if s.Process, err = start(ctx, r.Command(ctx, env, args...), s.Dir, s.ports[0]); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Probot starts `probot run` with an empty handler. It would log a line for each request, which conclave does not.
func (r *Rig) Probot(ctx context.Context) (*Stack, error) {
	return r.peer(ctx, false, []string{"LOG_LEVEL=warn"}, "node", "peers/node_modules/probot/bin/probot.js", "run", "./peers/probot.js")
}

// BullMQ starts a queue and its worker.
func (r *Rig) BullMQ(ctx context.Context) (*Stack, error) {
	return r.peer(ctx, true, nil, "node", "peers/bullmq.js")
}

// Asynq starts the Go stack, tuned or at its defaults.
func (r *Rig) Asynq(ctx context.Context, hub *Hub, tuned bool) (*Stack, error) {
	return r.peer(ctx, true, []string{"GITHUB_API=" + hub.URL + "/api/v3", "TUNED=" + strconv.FormatBool(tuned)}, filepath.Join(r.Dir, "asynq"))
}
