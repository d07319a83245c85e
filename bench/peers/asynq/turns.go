package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/google/go-github/v93/github"
	"github.com/hibiken/asynq"
)

type turn struct {
	At      time.Time
	Pull    int
	Last    bool
	Publish bool
	Review  string
}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.FormValue(name))
	return n
}

// handoff adds n jobs at a steady pace, and answers with each one's milliseconds from the call that added it to the
// start of its handler.
func (a *app) handoff() func(http.ResponseWriter, *http.Request) error {
	started := make(chan time.Duration, 1<<16)
	a.tasks.HandleFunc("handoff", func(_ context.Context, task *asynq.Task) error {
		var t turn
		err := json.Unmarshal(task.Payload(), &t)
		started <- time.Since(t.At)
		return err
	})
	return func(w http.ResponseWriter, r *http.Request) error {
		waits := make([]float64, number(r, "n"))
		for range waits {
			time.Sleep(time.Duration(number(r, "every_ms")) * time.Millisecond)
			if err := a.enqueue(r.Context(), "handoff", turn{At: time.Now(), Review: r.FormValue("payload")}); err != nil {
				return err
			}
		}
		for i := range waits {
			waits[i] = (<-started).Seconds() * 1000
		}
		return json.NewEncoder(w).Encode(waits)
	}
}

// offer queues the first turns of n pull requests, and holds them back until work.
func (a *app) offer(_ http.ResponseWriter, r *http.Request) error {
	err := asynq.NewInspectorFromRedisClient(a.redis).PauseQueue("default")
	for i := 0; i < number(r, "n") && err == nil; i++ {
		err = a.enqueue(r.Context(), "turn", turn{Pull: i + 1, Publish: r.FormValue("publish") == "true", Review: r.FormValue("payload")})
	}
	return err
}

// work answers when both turns of n pull requests have been taken. The first one's end queues the second.
func (a *app) work() func(http.ResponseWriter, *http.Request) error {
	ended := make(chan error, workers)
	a.tasks.HandleFunc("turn", func(ctx context.Context, task *asynq.Task) error {
		err := a.take(ctx, task)
		ended <- err
		return err
	})
	return func(_ http.ResponseWriter, r *http.Request) error {
		err := asynq.NewInspectorFromRedisClient(a.redis).UnpauseQueue("default")
		for i := 0; i < 2*number(r, "n") && err == nil; i++ {
			err = <-ended
		}
		return err
	}
}

func (a *app) take(ctx context.Context, task *asynq.Task) error {
	var t turn
	if err := json.Unmarshal(task.Payload(), &t); err != nil {
		return err
	}
	if t.Publish {
		if err := a.publish(ctx, t); err != nil {
			return err
		}
	}
	if t.Last {
		return nil
	}
	t.Last = true
	return a.enqueue(ctx, "turn", t)
}

// publish stores the review and shows it on the check run.
func (a *app) publish(ctx context.Context, t turn) error {
	if err := a.redis.RPush(ctx, fmt.Sprint("reviews/", t.Pull), t.Review).Err(); err != nil {
		return err
	}
	client, err := a.client(int64(1 + t.Pull%20))
	if err != nil {
		return err
	}
	_, _, err = client.Checks.UpdateCheckRun(ctx, "team-0", "service-0", int64(t.Pull), github.UpdateCheckRunOptions{
		Name: "review", Output: &github.CheckRunOutput{Title: new("Reviewed"), Summary: &t.Review},
	})
	return err
}
