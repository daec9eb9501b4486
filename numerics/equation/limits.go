package equation

// MaxBytes is the length of the longest text that [Parse] reads.
const MaxBytes = 100_000

// The other limits. They are far above what can be fitted, and bound the time and
// memory that any text can take.
const (
	maxLine       = 8000 // characters
	maxName       = 200  // characters
	maxDepth      = 50   // operations inside one another, where a sum of many terms counts once
	maxOperations = 20_000
	maxStates     = 64
	maxParameters = 256
	maxParts      = 64 // calls of nn
)
