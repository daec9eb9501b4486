package main

import "condp/pipelines"

// addEstimation says how a fit ended, and what it took the noise, the doses and the start to be.
func (s *sheet) addEstimation(e pipelines.Estimation) {
	for _, l := range e.Likelihoods {
		if len(e.Likelihoods) > 1 {
			s.add("%s\tlog-likelihood %.2f, AIC %.2f; stopped as %s", l.ID, l.Log, l.AIC, l.Stop)
			continue
		}
		s.add("log-likelihood\t%.2f, of %s", l.Log, counted(int(l.Values), "value"))
		s.add("AIC\t%.2f, with %s", l.AIC, counted(int(l.Parameters), "parameter"))
		s.add("stopped as\t%s", l.Stop)
	}
	for _, choice := range e.Choices {
		s.add("%s\t%s", choice[0], choice[1])
	}
	if len(e.Likelihoods)+len(e.Choices) > 0 {
		s.add("")
	}
}

// addParagraph adds some lines after an empty one, if there are any.
func (s *sheet) addParagraph(lines []string) {
	for i, line := range lines {
		if i == 0 {
			s.add("")
		}
		s.add("%s", line)
	}
}
