package record

import (
	"errors"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
)

// Arrow is the [Format] of an Arrow IPC file.
func Arrow(w io.Writer, schema *arrow.Schema) (Encoder, error) {
	return ipc.NewFileWriter(&positioned{Writer: w}, ipc.WithSchema(schema))
}

// positioned lets Arrow write to a stream: it asks for a Seeker, but only to learn its position.
type positioned struct {
	io.Writer
	position int64
}

func (p *positioned) Write(b []byte) (int, error) {
	n, err := p.Writer.Write(b)
	p.position += int64(n)
	return n, err
}

func (p *positioned) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	return p.position, nil
}
