package redis

import (
	"context"
	"fmt"

	goredis "github.com/redis/go-redis/v9"
)

// durableSettings are what Redis needs so that it keeps what it has acknowledged.
var durableSettings = []struct{ name, want, otherwise string }{
	{"maxmemory-policy", "noeviction", "it may evict reviews and locks"},
	{"appendonly", "yes", "a restart loses reviews that were acknowledged"},
}

// checkDurable refuses a Redis that evicts or does not persist. confirmed stands in only for an answer not given.
func checkDurable(ctx context.Context, client goredis.UniversalClient, confirmed bool) error {
	if cluster, ok := client.(*goredis.ClusterClient); ok {
		primary, err := cluster.MasterForKey(ctx, headKey)
		if err != nil {
			return unavailable(err)
		}
		client = primary
	}
	for _, setting := range durableSettings {
		values, err := client.ConfigGet(ctx, setting.name).Result()
		if err != nil && !isReply(err) {
			return unavailable(err)
		}
		value, said := values[setting.name]
		switch {
		case said && value != setting.want:
			return fmt.Errorf("this Redis has %q, so %s: set %q",
				setting.name+" "+value, setting.otherwise, setting.name+" "+setting.want)
		case !said && !confirmed:
			return fmt.Errorf("this Redis will not say what its %s is: make sure that it never evicts keys (noeviction) "+
				"and persists every write (appendonly), then set CONCLAVE_REDIS_DURABLE=true", setting.name)
		}
	}
	return nil
}
