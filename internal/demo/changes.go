package demo

import "github.com/conclave/conclave/thread"

// change is a pull request of the history, with a real defect and a plausible one.
type change struct {
	repo, title, author string
	code                string
	bug, alarm          thread.SubmittedFinding
	mended              string // what replaces the line of the bug
	proof, rebuttal     string
}

func finding(title, path string, line int, body string) thread.SubmittedFinding {
	return thread.SubmittedFinding{Severity: thread.Major, Title: title, Path: path, Line: line, Body: body}
}

const (
	billing = "northwind/billing"
	gateway = "northwind/gateway"
)

var changes = []change{
	{
		repo: billing, title: "Retry failed card charges", author: "mira",
		code: `package billing

// Charge tries a card up to three times.
func (s *Service) Charge(ctx context.Context, order Order) (err error) {
	for attempt := range 3 {
		key := uuid.NewString()
		if err = s.cards.Charge(ctx, key, order.Total); err == nil {
			return nil
		}
		time.Sleep(time.Second << attempt)
	}
	return err
}
`,
		bug: finding("A retry can charge the card twice", "charge.go", 6,
			"Each attempt makes a new idempotency key. If the first charge goes through and only its answer is lost, the second is a new charge."),
		mended: "		key := order.ID", proof: "With the first answer dropped, the stub records two charges.",
		alarm:    finding("The back-off overflows", "charge.go", 10, "`time.Second << attempt` grows without bound."),
		rebuttal: "The loop ends at attempt 2, so it waits 4s at most.",
	},
	{
		repo: gateway, title: "Cache sessions in memory", author: "tomas",
		code: `package gateway

func (c *Cache) Put(id string, s Session) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	c.sessions[id] = s
}
`,
		bug:    finding("The map is written under a read lock", "cache.go", 6, "Two sign-ins at once end the process with `concurrent map writes`."),
		mended: "	c.updates <- update{id, s}", proof: "The race detector reports it on the first run.",
		alarm:    finding("The map may be nil", "cache.go", 6, "Nothing here makes `c.sessions`."),
		rebuttal: "NewCache makes it, and is the only constructor.",
	},
	{
		repo: billing, title: "Prorate plan changes", author: "ines",
		code: `package billing

// Prorate is the price, in cents, of the days that are left.
func Prorate(price, daysLeft, days int64) int64 {
	return price * (daysLeft / days)
}
`,
		bug:    finding("Integer division makes every upgrade free", "prorate.go", 5, "`daysLeft / days` is 0 on all but the first day."),
		mended: "	return price * daysLeft / days", proof: "Prorate(3000, 15, 30) returns 0.",
		alarm:    finding("days may be zero", "prorate.go", 5, "A period without days would panic."),
		rebuttal: "It is the length of a calendar month.",
	},
	{
		repo: gateway, title: "Serve exported reports", author: "kwame",
		code: `package gateway

func (s *Server) report(w http.ResponseWriter, r *http.Request) {
	name := r.FormValue("name")
	data, err := os.ReadFile(filepath.Join(s.reports, name))
	s.answer(w, data, err)
}
`,
		bug:    finding("A report's name can leave its folder", "report.go", 5, "A name that starts with `../` reads any file that the server can."),
		mended: "	data, err := s.root.ReadFile(name)", proof: "filepath.Join cleans the path but does not confine it.",
		alarm:    finding("The error is ignored", "report.go", 5, "`err` is never checked."),
		rebuttal: "answer checks it on the next line.",
	},
	{
		repo: gateway, title: "Page the list of customers", author: "mira",
		code: `package gateway

// offset is where a page starts. Pages count from 1.
func offset(page, size int) int {
	return page * size
}
`,
		bug:    finding("The first page is skipped", "paging.go", 5, "Page 1 starts at `size`, so the first customers never show."),
		mended: "	return (page - 1) * size", proof: "offset(1, 50) is 50.",
		alarm:    finding("size has no upper bound", "paging.go", 4, "A caller could ask for every row."),
		rebuttal: "The router refuses a size over 100.",
	},
}

var chores = []string{
	"Log the request id with every error", "Upgrade the database driver", "Show tax on credit notes", "Drop the legacy export",
	"Time out slow upstreams", "Round totals once, at the end", "Document the webhook retries", "Accept SEPA direct debits",
	"Compress large responses", "Send dunning mail in the customer's language", "Report health for each upstream",
}

// sleepIgnoresContext is what the first change still gets wrong once its bug is mended.
var sleepIgnoresContext = thread.SubmittedFinding{
	Severity: thread.Major, Title: "A cancelled order is still retried", Path: "charge.go", Line: 10,
	Body:       "`time.Sleep` ignores `ctx`, so a checkout that the customer has cancelled holds its worker for **7 seconds**.",
	Suggestion: "		select {\n		case <-ctx.Done():\n			return ctx.Err()\n		case <-time.After(time.Second << attempt):\n		}",
}
