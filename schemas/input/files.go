package input

// Role says what was made of a column.
type Role struct {
	Column string // as the file spells it
	Name   string // after renaming
	Role   string // the flag that gives it, such as "env" or "state", or "unused"
	Reason string // why a column is unused
}

// Hash identifies the content of a file.
type Hash struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"` // hexadecimal
}
