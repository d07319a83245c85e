// Command asynq is the usual durable GitHub App in Go: go-github, ghinstallation, and asynq on Redis. The benchmarks
// start it, and set it up through the environment.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v93/github"
	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
)

const workers = 32

type app struct {
	redis   *redis.Client
	queue   *asynq.Client
	worker  *asynq.Server
	tasks   *asynq.ServeMux
	signer  *ghinstallation.AppsTransport
	clients sync.Map // by installation, each with its cached token
}

func main() { log.Fatal(serve()) }

func serve() error {
	id, _ := strconv.ParseInt(os.Getenv("APP_ID"), 10, 64)
	signer, err := ghinstallation.NewAppsTransport(&http.Transport{MaxIdleConnsPerHost: workers}, id, []byte(os.Getenv("PRIVATE_KEY")))
	if err != nil {
		return err
	}
	signer.BaseURL = os.Getenv("GITHUB_API")
	config := asynq.Config{}
	if os.Getenv("TUNED") == "true" {
		config = asynq.Config{Concurrency: workers, TaskCheckInterval: 10 * time.Millisecond}
	}
	// The default pool of ten on one core would leave Redis fewer writes to share each fsync.
	pool := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + os.Getenv("REDIS_PORT"), PoolSize: 2*workers + 8})
	a := &app{
		redis: pool, queue: asynq.NewClientFromRedisClient(pool), worker: asynq.NewServerFromRedisClient(pool, config),
		tasks: asynq.NewServeMux(), signer: signer,
	}
	a.tasks.HandleFunc("pull", a.opened)
	if err := a.worker.Start(a.tasks); err != nil {
		return err
	}
	routes := http.NewServeMux()
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"POST /webhook": a.webhook, "POST /handoff": a.handoff(), "POST /offer": a.offer, "POST /work": a.work(),
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := handle(w, r); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	return (&http.Server{Addr: net.JoinHostPort(os.Getenv("HOST"), os.Getenv("PORT")), Handler: routes, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe()
}

// pull is what is queued and stored: the few fields that matter, so that the delivery is parsed only once.
type pull struct {
	Installation                          int64
	Number                                int
	Owner, Repo, Title, Body, Author, SHA string
}

var secret = []byte(os.Getenv("WEBHOOK_SECRET"))

func (a *app) webhook(w http.ResponseWriter, r *http.Request) error {
	body, err := github.ValidatePayload(r, secret)
	if err != nil {
		return err
	}
	parsed, err := github.ParseWebHook(github.WebHookType(r), body)
	event, ok := parsed.(*github.PullRequestEvent)
	if !ok {
		return errors.Join(errors.New("not a pull_request event"), err)
	}
	pr := event.GetPullRequest()
	err = a.enqueue(r.Context(), "pull", pull{
		Installation: event.GetInstallation().GetID(), Number: pr.GetNumber(), Owner: event.GetRepo().GetOwner().GetLogin(),
		Repo: event.GetRepo().GetName(), Title: pr.GetTitle(), Body: pr.GetBody(), Author: pr.GetUser().GetLogin(), SHA: pr.GetHead().GetSHA(),
	})
	if err == nil {
		w.WriteHeader(http.StatusAccepted)
	}
	return err
}

func (a *app) enqueue(ctx context.Context, kind string, value any) error {
	payload, err := json.Marshal(value)
	if err == nil {
		_, err = a.queue.EnqueueContext(ctx, asynq.NewTask(kind, payload))
	}
	return err
}

// opened is one write and one call.
func (a *app) opened(ctx context.Context, task *asynq.Task) error {
	var p pull
	if err := json.Unmarshal(task.Payload(), &p); err != nil {
		return err
	}
	if err := a.redis.Set(ctx, fmt.Sprint("pull/", p.Owner, "/", p.Repo, "/", p.Number), task.Payload(), 0).Err(); err != nil {
		return err
	}
	client, err := a.client(p.Installation)
	if err != nil {
		return err
	}
	_, _, err = client.Checks.CreateCheckRun(ctx, p.Owner, p.Repo, github.CreateCheckRunOptions{
		Name: "review", HeadSHA: p.SHA, Status: new("in_progress"),
		Output: &github.CheckRunOutput{Title: new("Waiting for reviewers"), Summary: new("0 of 2 approvals")},
	})
	return err
}

func (a *app) client(installation int64) (*github.Client, error) {
	if known, ok := a.clients.Load(installation); ok {
		return known.(*github.Client), nil
	}
	client, err := github.NewClient(
		github.WithTransport(ghinstallation.NewFromAppsTransport(a.signer, installation)),
		github.WithEnterpriseURLs(a.signer.BaseURL, a.signer.BaseURL))
	if err == nil {
		a.clients.Store(installation, client)
	}
	return client, err
}
