package thread

import "testing"

const dotCom = "https://github.com"

func TestEverySpellingOfAPullURL(t *testing.T) {
	for site, spellings := range map[string][]string{
		dotCom: {
			"https://github.com/acme/shop.js/pull/7", " https://github.com/acme/shop.js/pull/7/\r\n", "github.com/acme/shop.js/pull/7",
			"HTTP://WWW.GitHub.com/acme/shop.js/PULL/7", "https://github.com:443/acme/shop.js/pulls/007",
			"https://github.com/acme/shop.js/pull/7/files?w=1#diff-1", "https://github.com/acme/shop.js/pull/7#issuecomment-9",
			"https://github.com/acme/shop.js/pull/7.diff", "https://github.com/acme/shop%2Ejs/pull/7.patch",
			"github.com/acme/shop.js/pull/7?from=https://mail.example",
		},
		"http://127.0.0.1:9000":   {"http://127.0.0.1:9000/acme/shop.js/pull/7", "127.0.0.1:9000/acme/shop.js/pull/7"},
		"https://Git.example:443": {"https://git.example/acme/shop.js/pull/7", "https://git.example:443/acme/shop.js/pull/7"},
	} {
		for _, raw := range spellings {
			if repo, number, err := ParsePullURL(site, raw); repo != "acme/shop.js" || number != 7 || err != nil {
				t.Errorf("%q is %s#%d, %v", raw, repo, number, err)
			}
		}
	}
}

var notPullURLs = []string{
	"", "7", "acme/shop#7", "https://github.com/acme/shop", "https://github.com/acme/shop/issues/7",
	"https://github.com/acme/shop/pull/0", "https://github.com/acme/shop/pull/-7", "https://github.com/acme/shop/pull/7x",
	"https://github.com/acme/shop/pull/99999999999999999999", "https://github.com/../shop/pull/7", "https://github.com/acme/%2e%2e/pull/7",
	"https://github.com.example/acme/shop/pull/7", "https://github.com@other.example/acme/shop/pull/7",
	"https://github.com:8443/acme/shop/pull/7", "ftp://github.com/acme/shop/pull/7", "httpx://github.com/acme/shop/pull/7",
	"https://github.com/acme/\u212a/pull/7",
}

func TestWhatIsNoPullURL(t *testing.T) {
	for _, raw := range notPullURLs {
		_, _, err := ParsePullURL(dotCom, raw)
		checkRefusal(t, raw, err, "invalid: pr_url must be a pull request's address")
	}
}

func FuzzParsePullURL(f *testing.F) {
	for _, raw := range append([]string{"github.com/acme/shop/pull/7/files#x"}, notPullURLs...) {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		repo, number, err := ParsePullURL(dotCom, raw)
		if err != nil {
			checkRefusal(t, raw, err, "invalid: pr_url")
			return
		}
		if again, n, err := ParsePullURL(dotCom, PullURL(dotCom, repo, number)); again != repo || n != number || number < 1 || err != nil {
			t.Errorf("%q is %s#%d, which reads back as %s#%d, %v", raw, repo, number, again, n, err)
		}
	})
}
