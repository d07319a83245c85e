package demo

import "github.com/conclave/conclave/internal/githubsim"

var shop = githubsim.Files{
	"README.md": "# shop\n",
	"cart.go": `package shop

// Cart holds prices in cents.
type Cart struct{ Prices []int }

func (c Cart) Total() int {
	total := 0
	for _, price := range c.Prices {
		total += price
	}
	return total
}
`,
}

const (
	averagePath = "average.go"

	averageWithBug = `package shop

// Average is the mean price in the cart.
func (c Cart) Average() int {
	return c.Total() / len(c.Prices)
}
`
	emptyGuard = "	if len(c.Prices) == 0 {\n		return 0\n	}\n"

	averageFixed = `package shop

// Average is the mean price in the cart, or 0 if it is empty.
func (c Cart) Average() int {
` + emptyGuard + `	return c.Total() / len(c.Prices)
}
`

	discount = `package shop

// Discounted is the total after taking off a percentage.
func (c Cart) Discounted(percent int) int {
	return c.Total() * (1 - percent/100)
}
`
)
