package web

import "time"

// FilePatience is how long a page waits for its code unless told otherwise.
const FilePatience = filePatience

// WaitForFiles sets that time. It is called before the first page is asked for.
func (c *Console) WaitForFiles(patience time.Duration) { c.filePatience = patience }
