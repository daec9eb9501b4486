package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"condp/schemas/fault"
)

// ClaimName is the file in a folder that says who may change it.
const ClaimName = "_OWNER"

var (
	// ErrTakenOver means that a later command has claimed the folder.
	ErrTakenOver = errors.New("another command has taken over")
	// ErrUnseen means that the folder has no claim, as this process sees it.
	ErrUnseen = errors.New("a worker cannot see")
)

// A Claim is the right to change a folder, held by a driver and its workers. It
// is no lock: the newest claim always wins, so a dead owner delays no one, and a
// live one stops at its next write. The zero Claim checks nothing.
type Claim struct {
	Folder string `json:"Folder"`
	Token  string `json:"Token"`
	Work   string `json:"Work"` // equal for claims under which a file's name decides its content
	// Denied is the permissions that new files and folders go without, as they stand in for private ones.
	Denied fs.FileMode `json:"Denied"`
}

// Take claims a folder. It denies what an unreleased claim did too, as the private files may be gone by now.
func Take(ctx context.Context, folder, work string, denied fs.FileMode) (Claim, error) {
	c := Claim{folder, rand.Text(), work, denied}
	var earlier Claim
	if ReadJSON(ctx, c.path(), &earlier) == nil {
		c.Denied |= earlier.Denied & 0o077
	}
	return c, WriteJSON(Claim{}.Guard(ctx), c.path(), c)
}

func (c Claim) path() string { return Join(c.Folder, ClaimName) }

// Release ends the claim, and so stops any worker that is left.
func (c Claim) Release(ctx context.Context) error { return Remove(c.Guard(ctx), c.path()) }

type claimKey struct{}

// Guard returns a context under which files are written and deleted only while c holds.
func (c Claim) Guard(ctx context.Context) context.Context {
	return context.WithValue(ctx, claimKey{}, c)
}

func claimOf(ctx context.Context) Claim {
	c, _ := ctx.Value(claimKey{}).(Claim)
	return c
}

// Check reports whether c still holds.
func (c Claim) Check(ctx context.Context) error {
	_, err := c.owner(ctx)
	return err
}

func (c Claim) owner(ctx context.Context) (Claim, error) {
	if c.Token == "" {
		return c, nil
	}
	var now Claim
	switch err := ReadJSON(ctx, c.path(), &now); {
	case errors.Is(err, fs.ErrNotExist):
		return c, fault.Inputf("%w %s, or another command has finished it\n"+
			"On a cluster, use a folder that all machines share under one path, or gs:// or s3://.", ErrUnseen, c.Folder)
	case err != nil:
		return c, err
	case now.Token != c.Token:
		return now, fmt.Errorf("%w %s", ErrTakenOver, c.Folder)
	}
	return c, nil
}

// write checks the claim on both sides of publishing a file. A new owner may have
// cleared the folder for other work in between, and then the file must go.
func (c Claim) write(ctx context.Context, to system, path string, fill func(io.Writer) error) error {
	if err := to.write(ctx, path, fill, func() error { return c.Check(ctx) }); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	now, err := c.owner(ctx)
	if now.Work != c.Work {
		return errors.Join(err, to.remove(ctx, path))
	}
	return err
}
