package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fence      = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	inlineCode = regexp.MustCompile("``.+?``|`[^`]+`")
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN _-]`)
)

// repository is for reading only.
func repository(t *testing.T) workspace { return workspace{t, "../.."} }

// anchors returns those that GitHub gives a page's headings.
func anchors(page string) (slugs []string) {
	for _, match := range heading.FindAllStringSubmatch(fence.ReplaceAllString(page, ""), -1) {
		slugs = append(slugs, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return slugs
}

// links returns a page's targets within the repository, as paths from its root, each with any anchor.
func (w workspace) links(page string) (targets []string) {
	prose := inlineCode.ReplaceAllString(fence.ReplaceAllString(w.read(page), ""), "")
	for _, match := range link.FindAllStringSubmatch(prose, -1) {
		switch target := match[1]; {
		case strings.HasPrefix(target, "#"):
			targets = append(targets, page+target)
		case !strings.Contains(target, "://"):
			targets = append(targets, path.Join(path.Dir(page), target))
		}
	}
	return targets
}

func TestLinksResolve(t *testing.T) {
	w := repository(t)
	for _, page := range append(w.glob("docs/*.md"), "README.md", "CHANGELOG.md") {
		for _, target := range w.links(page) {
			file, anchor, anchored := strings.Cut(target, "#")
			if _, err := fs.Stat(os.DirFS(w.folder), file); err != nil {
				t.Errorf("%s has a broken link: %v", page, err)
			} else if anchored && !slices.Contains(anchors(w.read(file)), anchor) {
				t.Errorf("%s links to %s, which is no heading", page, target)
			}
		}
	}
}

func TestReadmeLinksToEveryPage(t *testing.T) {
	w := repository(t)
	linked := w.links("README.md")
	for _, page := range w.glob("docs/*.md") {
		if !slices.Contains(linked, page) {
			t.Errorf("README.md does not link to %s", page)
		}
	}
}
