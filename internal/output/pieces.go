package output

import "iter"

// Pieces cuts a forecast into some of about so many rows, which [Write] turns into the same file.
func (f Forecast) Pieces(rows int) iter.Seq[Forecast] {
	return func(yield func(Forecast) bool) {
		values, samples := len(f.Mean), f.samples()
		if values*max(samples, 1) <= rows {
			yield(f)
			return
		}
		// A piece is either all the times of some samples, or some times of one.
		width := values / len(f.Times)
		times, together := min(max(rows/width, 1), len(f.Times)), max(rows/values, 1)
		for sample := 0; sample < max(samples, 1); sample += together {
			for from := 0; from < len(f.Times); from += times {
				to := min(from+times, len(f.Times))
				piece := f.slice(from, to, width)
				if samples > 0 {
					last := min(sample+together, samples) - 1
					first, end := sample*values+from*width, last*values+to*width
					piece.FirstSample, piece.States, piece.Values = f.FirstSample+sample, f.States[first:end], f.Values[first:end]
				}
				if !yield(piece) {
					return
				}
			}
		}
	}
}

// slice returns the times from one up to another, without the samples.
func (f Forecast) slice(from, to, width int) Forecast {
	i, j := from*width, to*width
	piece := Forecast{
		Task: f.Task, Env: f.Env, Traj: f.Traj, Times: f.Times[from:to], Origin: f.Origin, Measured: f.Measured,
		Mean: f.Mean[i:j], SD: f.SD[i:j], SDState: f.SDState[i:j], Lower: f.Lower[i:j], Upper: f.Upper[i:j],
	}
	if f.Status != nil {
		piece.Status = f.Status[from:to]
	}
	return piece
}

// samples counts the draws that f holds.
func (f Forecast) samples() int { return len(f.States) / max(len(f.Mean), 1) }
