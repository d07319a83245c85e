package githubsim

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

func (c *call) getHookConfig() (any, error) {
	if c.app.WebhookURL == "" {
		return nil, errNotFound
	}
	return map[string]string{"url": c.app.WebhookURL, "content_type": "json", "insecure_ssl": "0", "secret": "********"}, nil
}

type deliveryJSON struct {
	ID             int64     `json:"id"`
	GUID           string    `json:"guid"`
	DeliveredAt    time.Time `json:"delivered_at"`
	Redelivery     bool      `json:"redelivery"`
	Status         string    `json:"status"`
	StatusCode     int       `json:"status_code"`
	Event          string    `json:"event"`
	Action         *string   `json:"action"`
	InstallationID int64     `json:"installation_id,omitempty"`
	RepositoryID   int64     `json:"repository_id,omitempty"`
}

// listDeliveries goes from new to old, by cursor.
func (c *call) listDeliveries() (any, error) {
	c.vars["cursor"] = c.query.Get("cursor")
	older := filter(c.outbox.log, func(d Delivery) bool { return c.vars["cursor"] == "" || d.ID <= c.number("cursor") })
	slices.Reverse(older)
	if len(older) > c.pageSize() {
		c.header.Set("Link", c.link("next", "cursor", older[c.pageSize()].ID))
	}
	return mapped(firstN(older, c.pageSize()), func(d Delivery) deliveryJSON {
		status := "OK"
		if d.Status/100 != 2 {
			status = cmp.Or(d.Failure, "Invalid HTTP Response: "+http.StatusText(d.Status))
		}
		return deliveryJSON{d.ID, d.GUID, d.At, d.Redelivery, status, d.Status, d.Event, orNull(d.Action), d.InstallationID, d.RepositoryID}
	}), nil
}

func (c *call) redeliver() (any, error) {
	for _, d := range c.outbox.log {
		if d.ID == c.number("id") {
			d.Redelivery = true
			c.outbox.push(d)
			return struct{}{}, nil
		}
	}
	return nil, errNotFound
}
