package pipelines_test

//go:generate go test -run GraphsAreCurrent -update

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph"

	"condp/internal/specfile"
	"condp/pipelines"
	"condp/pipelines/internal/driver"
	"condp/schemas/spec"
)

var update = flag.Bool("update", false, "draw the graphs in docs/architecture.md")

// label names the public transform or the stage that an edge belongs to. It is empty for one that only hands elements on.
func label(e *graph.MultiEdge) string {
	for s := e.Scope(); s != nil; s = s.Parent {
		if transform, public := strings.CutPrefix(s.Label, "condp."); public {
			return transform
		}
		if s.Label == "Cut" {
			return "cut"
		}
	}
	_, name, ours := strings.Cut(path.Base(e.Name()), "stages.")
	name = strings.TrimSuffix(name, "Fn")
	if !ours || e.Op != graph.ParDo || name == "split" || name == "follow" {
		return ""
	}
	return name
}

// draw returns the lines of a job's graph in Mermaid. Stages of one name are one node, so rounds make a loop.
func draw(t *testing.T, job string, build func(beam.Scope)) (lines []string) {
	p, s := beam.NewPipelineWithRoot()
	build(s)
	edges, _, err := p.Build()
	check(t, err)
	type source struct{ stage, arrow string }
	sources, drawn := map[*graph.Node][]source{}, map[string]bool{}
	node := func(stage string) string { return fmt.Sprintf("%s%s[%[2]s]", job, stage) }
	for _, e := range edges {
		var from []source
		for _, in := range e.Input {
			for _, s := range sources[in.From] {
				if in.Kind != graph.Main {
					s.arrow = "-.->"
				} else if e.Op == graph.CoGBK {
					s.arrow = "==>"
				}
				from = append(from, s)
			}
		}
		if stage := label(e); stage != "" {
			for _, s := range from {
				if stage == "Group" || stage == "cut" {
					s.arrow = "==>"
				}
				if link := s.stage + " " + stage; s.stage != stage && !drawn[link] {
					if last := len(lines) - 1; last < 0 || !strings.HasSuffix(lines[last], node(s.stage)) {
						lines = append(lines, node(s.stage))
					}
					drawn[link], lines[len(lines)-1] = true, fmt.Sprint(lines[len(lines)-1], " ", s.arrow, " ", node(stage))
				}
			}
			if from == nil && !drawn[stage] {
				lines = append(lines, node(stage))
			}
			from, drawn[stage] = []source{{stage, "-->"}}, true
		}
		for _, out := range e.Output {
			sources[out.To] = from
		}
	}
	return lines
}

// chart returns the distinct jobs that a command submits, in order.
func chart(t *testing.T, command string, do func(context.Context) error) string {
	var seen []string
	text := fmt.Sprintf("\n`%s`\n\n```mermaid\nflowchart LR\n", command)
	check(t, do(driver.Observe(t.Context(), func(build func(beam.Scope)) {
		if shape := strings.Join(draw(t, "", build), ";"); !slices.Contains(seen, shape) {
			seen = append(seen, shape)
			text += fmt.Sprintf("  subgraph %d; %s; end\n", len(seen), strings.Join(draw(t, fmt.Sprint("j", len(seen)), build), "; "))
		}
	})))
	return text + "```\n"
}

func errorOf[T any](_ T, err error) error { return err }

func TestTheGraphsAreCurrent(t *testing.T) {
	data := pipelines.Data{Paths: []string{filepath.Join(t.TempDir(), "a.parquet")}}
	data.Mapping.States = []string{"x"}
	inParquet(t, data.Paths[0], decays(4, 6))
	fitted, settings, fresh := options(t, "direct"), spec.Default().Model, func() pipelines.Options { return options(t, "direct") }
	settings.Effort = 0.02
	charts := chart(t, "fit", func(ctx context.Context) error { return errorOf(pipelines.Fit(ctx, data, settings, fitted)) }) +
		chart(t, "adapt", func(ctx context.Context) error { return errorOf(pipelines.Adapt(ctx, fitted.Out, data, fresh())) }) +
		chart(t, "update", func(ctx context.Context) error {
			return errorOf(pipelines.Update(ctx, fitted.Out, data, false, fresh()))
		}) +
		chart(t, "forecast", func(ctx context.Context) error {
			o := fresh()
			o.Out += "/"
			return errorOf(pipelines.Forecast(ctx, fitted.Out, data, pipelines.DefaultQuestion(), o))
		}) +
		chart(t, "validate", func(ctx context.Context) error {
			return errorOf(pipelines.Validate(ctx, data, settings, pipelines.DefaultTrial(), fresh()))
		}) +
		chart(t, "discover", func(ctx context.Context) error {
			return errorOf(pipelines.Discover(ctx, func(d *spec.Discovery) { d.Effort = 0.02 }, fitted))
		}) +
		chart(t, "run", func(ctx context.Context) error {
			return errorOf(pipelines.Run(ctx, specfile.Alone(smallSpec(t)), pipelines.Selection{}, fresh()))
		})
	const file, opening, closing = "../docs/architecture.md", "<!-- Drawn by 'go generate ./pipelines'. -->\n", "\n<!-- End of the graphs. -->"
	page, err := os.ReadFile(file)
	check(t, err)
	before, rest, _ := strings.Cut(string(page), opening)
	current, after, _ := strings.Cut(rest, closing)
	if *update {
		check(t, os.WriteFile(file, []byte(before+opening+charts+closing+after), 0o644))
	} else if current != charts {
		t.Errorf("docs/architecture.md is stale; run: go generate ./pipelines\n%s", charts)
	}
}
