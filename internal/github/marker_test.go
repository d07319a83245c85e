package github

import "testing"

func TestAMarkerCountsOnlyAtTheStartOfTheBotsOwnText(t *testing.T) {
	t.Parallel()
	const marker, bot = Marker("<!-- conclave finding "), "conclave[bot]"
	marked := marker.Mark("F1", "Text --> more")
	if want := "<!-- conclave finding F1 -->\nText --> more"; marked != want {
		t.Fatalf("Mark = %q, want %q", marked, want)
	}
	for _, c := range []struct{ name, body, author, want string }{
		{"the bot's own", marked, bot, "F1"},
		{"its login in another case", marked, "Conclave[bot]", "F1"},
		{"a person's copy", marked, "ann", ""},
		{"quoted by the bot", "> " + marked, bot, ""},
		{"another marker", Marker("<!-- conclave 1a ").Mark("F1", "Text"), bot, ""},
	} {
		if got, ok := marker.NameIn(c.body, User{Login: c.author}, bot); got != c.want || ok != (c.want != "") {
			t.Errorf("%s: NameIn = %q, %t; want %q", c.name, got, ok, c.want)
		}
	}
}
